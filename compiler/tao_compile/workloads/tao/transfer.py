"""Where a TAO run's inputs and results live, and the rclone containers that move them (storage tiers A, B and C)."""

import posixpath
import re
from shlex import quote
from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, error, warning
from tao_compile.model.action import Action, Input
from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import Folder, storage_of
from tao_compile.model.texts import texts
from tao_compile.names import sibling
from tao_compile.plan import PodGroup, Unit
from tao_compile.pods import merged, mount, patch, variables
from tao_compile.values import Json, dotted, present
from tao_compile.workloads.common import with_files
from tao_compile.workloads.scripts import FILES_AT, script

RCLONE_IMAGE = "docker.io/rclone/rclone:1.71"
RESULTS = "/results"
SCRATCH = "/tao-run"  # writable, and private to one pod
_STAGING_SECONDS = 3600
_UPLOAD_GRACE_SECONDS = 600
_SCHEME = re.compile(r"([a-zA-Z][\w+.-]*)://")


class Fetch(NamedTuple):
    source: Input
    path: str


class Transfers(NamedTuple):
    tier: str
    results: str  # as the container sees it
    folder: Folder | None  # the run's own, on a volume
    upload_to: str | None  # bucket and prefix
    paths: dict[Input, str]  # each usable input, as the container sees it
    fetches: list[Fetch]
    notes: list[Diagnostic]

    @property
    def fetched_in_pod(self) -> list[Fetch]:
        return self.fetches if self.tier == "C" else []


def _upload_target(inputs: Inputs, action: Action, folder_id: str) -> str | None:
    written = action.spec.get("results_dir")
    if type(written) is str and written.startswith("s3://"):
        return f"{written.removeprefix('s3://').rstrip('/')}/{folder_id}"
    env = texts(inputs.infra, "launch.env")
    bucket = inputs.infra.get("storage.bucket") or (None if "TAO_RESULTS_ROOT" in env else env.get("S3_BUCKET_NAME"))
    return f"{bucket}/results/{folder_id}" if bucket else None


def plan_transfers(inputs: Inputs, action: Action, folder_id: str) -> Transfers:
    infra, notes = inputs.infra, []
    folder = storage_of(infra).results_folder(folder_id)
    root = texts(infra, "launch.env").get("TAO_RESULTS_ROOT")
    results = posixpath.join("/", root, folder_id) if root else folder.path if folder else RESULTS
    upload_to = _upload_target(inputs, action, folder_id)
    remote = [entry for entry in action.inputs if entry.uri.startswith("s3://")]
    tier = infra.get("storage.tier") or ("A" if not remote and not upload_to else "B" if folder else "C")
    if tier == "A" and (remote or upload_to):
        at = remote[0].at if remote else infra.span("storage.bucket")
        message = "storage tier A moves nothing to or from S3"
        notes.append(
            error("storage-tier", at, message, "Use paths on a volume, or tier B or C.", infra.span("storage.tier"))
        )
    elif tier == "B" and not folder:
        fix = "Add a `workspace`, or use tier C."
        notes.append(error("storage-tier", infra.span("storage.tier"), "storage tier B needs a volume to copy to", fix))
    elif tier == "C" and remote and action.gpus:
        message = f"{action.nodes * action.gpus} GPUs idle while the pods fetch their inputs (storage tier C)"
        fix = "With a `workspace` and tier B, a CPU Job fetches them first."
        notes.append(warning("gpus-idle-during-fetch", remote[0].at, message, fix))
    paths, fetches = {}, []
    for entry in action.inputs:
        scheme = match[1] if (match := _SCHEME.match(entry.uri)) else None
        if scheme == "s3":
            base = folder.path if tier == "B" and folder else SCRATCH
            key = re.sub(r"[^\w.-]+", "_", ".".join(map(str, entry.key)))
            paths[entry] = f"{base}/inputs/{key}/{posixpath.basename(entry.uri.rstrip('/')).strip('.') or 'input'}"
            fetches.append(Fetch(entry, paths[entry]))
        elif scheme in (None, "lustre", "file"):
            paths[entry] = "/" + entry.uri.partition("://")[2].lstrip("/") if scheme else entry.uri
        else:
            message = f"`{scheme}://` cannot be fetched" + (
                f", so the optional `{dotted(entry.key)}` is left out" if entry.optional else ""
            )
            fix = "Copy it to S3 or to a mounted volume, and name it there."
            notes.append((warning if entry.optional else error)("input-scheme", entry.at, message, fix))
    return Transfers(tier, results, folder, upload_to, paths, fetches, notes)


def _rclone(inputs: Inputs, name: str, script_name: str) -> Json:
    secret = inputs.infra.get("storage.secret")
    return present(
        name=name,
        image=inputs.infra.get("storage.image", RCLONE_IMAGE),
        command=["/bin/sh", f"{FILES_AT}/{script_name}"],
        env=variables(present(TAO_S3_ENDPOINT=inputs.infra.get("storage.endpoint"))),
        envFrom=secret and [{"secretRef": {"name": secret}}],
        resources={"requests": {"cpu": "100m", "memory": "128Mi"}},
    )


def _fetch_lines(fetches: list[Fetch]) -> list[str]:
    return [
        f"fetch {quote(source.uri.removeprefix('s3://'))} {quote(path)} {'optional' if source.optional else 'required'}"
        for source, path in fetches
    ]


def _marker(transfers: Transfers, run_id: str) -> str:
    assert transfers.folder
    return f"{transfers.folder.path}/.tao/staging-{run_id}"


def stage_unit(inputs: Inputs, transfers: Transfers, run_id: str) -> Unit | None:
    """Tier B: a CPU Job that must end before the GPU pods are made."""
    if transfers.tier != "B" or not transfers.fetches or not transfers.folder:
        return None
    name, marker = sibling(run_id, "stage"), _marker(transfers, run_id)
    lines = [
        f"mkdir -p {posixpath.dirname(marker)}",
        # The run may be another user, and writes beside its inputs.
        f"chmod a+rwx {transfers.folder.path} || :",
        f"rm -f {marker}.failed",
        f"trap '[ -e {marker}.done ] || touch {marker}.failed' EXIT",
        "trap 'exit 143' TERM INT",
        *_fetch_lines(transfers.fetches),
        f"touch {marker}.done",
    ]
    template = {"spec": {"restartPolicy": "Never", "containers": [_rclone(inputs, "stage", "stage.sh")]}}
    group = PodGroup("stage", "head", 1, 0, with_files(template, name))
    return Unit("Job", "stage", name, (group,), wave=-1, files={"stage.sh": script(["s3.sh", "fetch.sh"], lines)})


def launch_lines(inputs: Inputs, transfers: Transfers, run_id: str) -> tuple[list[str], list[str]]:
    """The script pieces and lines with which the workload plays its part."""
    lines = [f"exec 9<>{SCRATCH}/alive", f"touch {SCRATCH}/started"] if transfers.upload_to else []
    if transfers.tier != "B" or not transfers.fetches or not transfers.folder:
        return [], lines
    seconds = int(inputs.infra.get("deadlines.start", _STAGING_SECONDS))
    return ["await_staging.sh"], [*lines, f"await_staging {_marker(transfers, run_id)} {seconds}"]


def _upload_script(transfers: Transfers, action: Action) -> str:
    patterns = [".tao/", *(["/inputs/"] if transfers.tier == "B" else []), *action.excludes]
    excludes = " ".join(
        f"--exclude {quote(pattern + '**' if pattern.endswith('/') else pattern)}" for pattern in patterns
    )
    return script(
        ["s3.sh", "await_workload.sh"],
        [
            f"await_workload {SCRATCH} {_STAGING_SECONDS}",
            "# Every rank uploads what it wrote, but only rank 0 may replace a file.",
            '[ "${JOB_COMPLETION_INDEX:-0}" = 0 ] || export RCLONE_IGNORE_EXISTING=true',
            f"rclone copy {excludes} {RESULTS} {quote(f':s3:{transfers.upload_to}')}",
            f"echo {quote(f'tao-compile: results are in s3://{transfers.upload_to}')}",
        ],
    )


def with_transfers(inputs: Inputs, unit: Unit, transfers: Transfers, action: Action) -> Unit:
    """Mounts `/results`, and adds the containers that fetch before the workload and upload after it."""
    (group,) = unit.groups
    template, files, folder = group.template, dict(unit.files), transfers.folder
    if folder:
        template = mount(template, folder.volume.name, folder.volume.source, RESULTS, subPath=folder.sub_path)
    elif transfers.upload_to:
        template = mount(template, "results", {"emptyDir": {}}, RESULTS)
    lines = _fetch_lines(transfers.fetched_in_pod)
    if transfers.upload_to:
        lines.append(f"mkfifo -m 666 {SCRATCH}/alive")
        if not folder and (inputs.request.resume or unit.kind == "JobSet"):
            lines.append(f"fetch {quote(transfers.upload_to)} {RESULTS} optional")
    if lines:
        mounts = {"volumeMounts": template["spec"]["containers"][0]["volumeMounts"]}
        files["fetch.sh"] = script(["s3.sh", "fetch.sh"], lines)
        template = merged(template, patch(initContainers=[_rclone(inputs, "fetch", "fetch.sh") | mounts]))
    if transfers.upload_to:
        files["upload.sh"] = _upload_script(transfers, action)
        uploader = _rclone(inputs, "upload", "upload.sh") | mounts
        template = merged(template, patch(containers=[uploader], terminationGracePeriodSeconds=_UPLOAD_GRACE_SECONDS))
    return unit._replace(groups=(group._replace(template=template),), files=files)
