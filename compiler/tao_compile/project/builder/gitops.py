"""A run's GitOps files. Each environment has a folder, and each run a file in it, so that branches merge."""

import json
import os

from tao_compile.emit.gitops import gitops_file
from tao_compile.emit.gitops.delivery import DEFAULT_ENVIRONMENT, Delivery
from tao_compile.emit.kustomize import HEADER, Tree
from tao_compile.project.definition import Project, Run
from tao_compile.project.layout import CHART, OUT, gitops_path, variant_folder, variant_values
from tao_compile.project.record import deployed, listed_files, read_record
from tao_compile.values import Json, dig, present, put


def _settings(project: Project, run: Run) -> Json:
    """With the run's own destinations only, so that a new environment changes no other run."""
    if not project.gitops:
        return {}
    settings = present(**{key: project.config.get(key) for key in ("gitops", "repository", project.gitops)})
    if named := dig(settings, "argocd.destinations"):
        used = {name: named[name] for name in run.entry.get("deploy", [DEFAULT_ENVIRONMENT])}
        settings = put(settings, "argocd.destinations", used)
    ordered: Json = json.loads(json.dumps(settings, sort_keys=True))
    return ordered


def deployment_of(project: Project, run: Run) -> Json:
    """The fields of run.json that follow from `deploy` and the GitOps settings."""
    fields: Json = {"deploy": dict(sorted(run.entry["deploy"].items()))} if "deploy" in run.entry else {}
    return fields | present(gitopsInputs=_settings(project, run))


def gitops_files(project: Project, record: Json) -> Tree:
    """By their paths within out/."""
    if not project.gitops:
        return {}
    files, name = {}, record["run"]
    for environment, variant in deployed(record).items():
        delivery = Delivery(
            record["gitopsInputs"],
            name,
            environment or DEFAULT_ENVIRONMENT,
            record["variants"][variant],
            folder=f"{OUT}/{name}/{variant_folder(variant)}" if "kustomize" in record["formats"] else None,
            chart=f"{OUT}/{CHART}",
            values=f"{OUT}/{name}/{variant_values(variant)}",
        )
        files[gitops_path(delivery.environment, name)] = gitops_file(delivery)
    return files


def deployed_paths(project: Project) -> set[str]:
    """The GitOps files that tao.yaml asks for, by their paths within out/."""
    runs = project.runs if project.gitops else ()
    return {gitops_path(name, run.name) for run in runs for name in run.entry.get("deploy", [DEFAULT_ENVIRONMENT])}


def is_ours(root: str, path: str) -> bool:
    with open(os.path.join(root, path), "rb") as file:
        return file.readline() == HEADER.encode()


def is_orphan(root: str, path: str) -> bool:
    """Whether we wrote this GitOps file, and no record lists it."""
    record = read_record(root, os.path.basename(path).removesuffix(".yaml"))
    return path.endswith(".yaml") and is_ours(root, path) and not (record and path in listed_files(record))
