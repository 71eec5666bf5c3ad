"""A run's GitOps files. Each environment has a folder, and each run a file in it, so that branches merge."""

import json
from hashlib import sha256

from tao_compile.emit.kustomize import Tree
from tao_compile.project.definition import Project, Run
from tao_compile.project.layout import CHART, OUT, gitops_path, variant_folder, variant_values
from tao_compile.project.record import deployed
from tao_compile.values import Json, present


def _settings(project: Project) -> Json:
    keys = ("gitops", "repository", project.gitops) if project.gitops else ()
    return present(**{key: project.config.get(key) for key in keys})


def deployment_of(project: Project, run: Run) -> Json:
    """The fields of run.json that follow from `deploy` and the GitOps settings."""
    fields: Json = {"deploy": dict(sorted(run.entry["deploy"].items()))} if "deploy" in run.entry else {}
    if settings := _settings(project):
        fields["gitopsInputs"] = sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    return fields


def gitops_files(project: Project, record: Json) -> Tree:
    """By their paths within out/."""
    if not project.gitops:
        return {}
    from tao_compile.emit.gitops import gitops_file
    from tao_compile.emit.gitops.delivery import DEFAULT_ENVIRONMENT, Delivery

    files, name = {}, record["run"]
    for environment, variant in deployed(record).items():
        delivery = Delivery(
            _settings(project),
            name,
            environment or DEFAULT_ENVIRONMENT,
            record["variants"][variant],
            folder=f"{OUT}/{name}/{variant_folder(variant)}" if "kustomize" in record["formats"] else None,
            chart=f"{OUT}/{CHART}",
            values=f"{OUT}/{name}/{variant_values(variant)}",
        )
        files[gitops_path(delivery.environment, name)] = gitops_file(delivery)
    return files
