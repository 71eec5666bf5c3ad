"""An action request's mounts, placed on one claim through a staging map, and its forwarded variables."""

import posixpath
from collections.abc import Iterator

from tao_compile.diagnostics import Diagnostic, Refusal, error, refuse
from tao_compile.model.action import Action, file_named_at
from tao_compile.model.schema import schema
from tao_compile.names import tao_job_name
from tao_compile.plan import Unit
from tao_compile.pods import mount, patch, within
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.workloads.scripts import FILES_AT
from tao_compile.workloads.tao.layout import RESULTS, SCRATCH

RULE = "action-request"


def staging_map(sources: Sources, infra: Config) -> Config:
    if infra.get("staging.sources") is not None:
        return infra.section("staging")
    if not infra.get("staging.map"):
        fix = "Set `staging.map` to the map's file, or list `staging.sources`."
        raise refuse(RULE, infra.span("staging"), "an action request needs a staging map", fix)
    rows = sources.load(file_named_at(sources, infra, "staging.map"), infra.span("staging.map"))
    schema("staging-map").require(rows)
    return rows


def _staging_faults(request: Config, staging: Config) -> Iterator[Diagnostic]:
    wanted = {entry["source"] for entry in request.data["mounts"]}
    sources, sub_paths = set(), set()
    for index, row in enumerate(staging.data["sources"]):
        source, sub_path = row["source"], row["sub_path"]
        if source in sources or source not in wanted:
            message = f"`{source}` is staged twice" if source in sources else f"no mount has the source `{source}`"
            yield error(RULE, staging.span(("sources", index, "source")), message, "Keep one row for each source.")
        if (
            sub_path in sub_paths
            or posixpath.normpath(sub_path) != sub_path
            or sub_path.split("/")[0] in ("", ".", "..")
        ):
            message = "a sub-path must be relative, normalised and used once"
            yield error(RULE, staging.span(("sources", index, "sub_path")), message, "Write it like `jobs/1/results`.")
        sources.add(source)
        sub_paths.add(sub_path)
    targets = {"/dev/shm", FILES_AT, SCRATCH}
    for index, entry in enumerate(request.data["mounts"]):
        if entry["source"] not in sources:
            at = request.span(("mounts", index, "source"))
            yield error(
                RULE, at, f"the staging map has no row for `{entry['source']}`", "Add one.", staging.span("sources")
            )
        if entry["target"] in targets:
            at = request.span(("mounts", index, "target"))
            yield error(RULE, at, f"something else is mounted at `{entry['target']}`", "Choose another target.")
        targets.add(entry["target"])


def _request_faults(request: Config, action: Action) -> Iterator[Diagnostic]:
    if action.nodes != 1:
        at = action.settings.span(action.nodes_key)
        yield error(RULE, at, "an action request runs on one node", "Compile its spec-bundle by itself for several.")
    if request.get("workload_image", action.image) != action.image:
        at, *others = request.places("workload_image", "spec_bundle.image")
        yield error(RULE, at, "`workload_image` is not the bundle's image", "Make them equal.", *others)
    writable = [entry["source"] for entry in request.data["mounts"] if not entry["read_only"]]
    for index, path in enumerate(request.get("fresh_outputs", ())):
        if not any(within(path, source) for source in writable):
            message = f"`{path}` is not within the source of a writable mount"
            yield error(
                RULE, request.span(("fresh_outputs", index)), message, "Mount its source with `read_only: false`."
            )
    for index, name in enumerate(request.get("forward_env", ())):
        if name in request.get("environment", ()):
            at, other = request.span(("forward_env", index)), request.span(("environment", name), of_key=True)
            yield error(RULE, at, f"`{name}` is both forwarded and set", "Keep one.", other._replace(text=""))


def results_of(request: Config) -> str:
    """The first fresh output's mount, as the container sees it."""
    writable = [entry for entry in request.data["mounts"] if not entry["read_only"]]
    fresh = [entry for path in request.get("fresh_outputs", ()) for entry in writable if within(path, entry["source"])]
    return str(next((entry["target"] for entry in (*fresh, *writable)), RESULTS))


def with_request(unit: Unit, action: Action, infra: Config, staging: Config, job_id: str) -> Unit:
    request, template = action.request, unit.template
    assert request
    faults = [*_request_faults(request, action), *_staging_faults(request, staging)]
    if not (claim := infra.get("staging.pvcName") or infra.get("workspace.pvcName")):
        faults.append(error(RULE, infra.span("staging"), "no claim holds the staged sources", "Set `staging.pvcName`."))
    if faults:
        raise Refusal(*faults)
    sub_paths = {row["source"]: row["sub_path"] for row in staging.data["sources"]}
    source = {"persistentVolumeClaim": {"claimName": claim}}
    for entry in request.data["mounts"]:
        template = mount(
            template,
            "staging",
            source,
            entry["target"],
            subPath=sub_paths[entry["source"]],
            readOnly=entry["read_only"],
        )
    secret = infra.get("staging.credentialSecret", f"{tao_job_name(job_id)}-creds")
    forwarded = [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": name}}}
        for name in request.get("forward_env", ())
    ]
    unit = unit.with_template(template).patched(patch({"env": forwarded}))
    return unit._replace(annotations={"tao.nvidia.com/job-record-id": job_id})
