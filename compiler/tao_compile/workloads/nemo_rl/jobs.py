"""The Ray jobs of a run: training, on a cluster of its own or on a long-lived one, and the daemons."""

import json
from shlex import quote

from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import storage_of
from tao_compile.model.texts import texts
from tao_compile.names import RAY_JOB, short_hash, with_digest
from tao_compile.plan import Unit
from tao_compile.pods import merged, patch, variables
from tao_compile.source.config import Config
from tao_compile.values import Json, present
from tao_compile.workloads.common import as_script, filled, folder_id, launch_variables, with_files
from tao_compile.workloads.scripts import FILES_AT, script

_START_SECONDS = 7200
_QUEUED_START_SECONDS = 86400  # under KAI and Volcano, time in the queue counts


def _unpacked_at(infra: Config, name: str) -> str:
    return f"{infra.get('submit.execTmpDir', '/tmp').rstrip('/')}/tao-run/{name}"


def _exports(values: dict[str, str]) -> list[str]:
    return [f"export {name}={quote(value)}" for name, value in values.items()]


def _launcher(files_at: str, setup: list[str], log: str | None) -> str:
    run = f"bash -o pipefail {files_at}/entrypoint.sh"
    pieces = ["await_health.sh"] if any(line.startswith("await_health ") for line in setup) else []
    if not log:
        return script(pieces, [*setup, f"exec {run}"], "bash")
    # The head, and Ray's copy of the log, go when the job ends.
    keep = [f"mkdir -p {quote(log.rpartition('/')[0])}", *setup, f"{run} 2>&1 | tee -a {quote(log)}"]
    return script(pieces, ["set -o pipefail", "export PYTHONUNBUFFERED=1", *keep], "bash")


def _code_path(infra: Config) -> str | None:
    workspace = storage_of(infra).workspace
    if infra.get("launch.codeSource") == "lustre" and workspace and infra.get("workspace.repoSubdir"):
        return str(infra.get("launch.codePath", f"{workspace.mount_path}/{infra.get('workspace.repoSubdir')}"))
    path: str | None = infra.get("launch.codePath")
    return path


def _training_upload(infra: Config, long_lived: bool) -> tuple[str, ...] | None:
    source, paths = infra.get("launch.codeSource"), infra.get("launch.rayUploadPaths")
    implied = source is None and paths and long_lived and infra.get("launch.runMode") != "batch"  # as in nrl-k8s
    return tuple(paths or ()) if source == "upload" or implied else None


def working_folder(infra: Config, long_lived: bool) -> str | None:
    """Where the entrypoint starts, if not in the image's own folder or in the upload."""
    return None if _training_upload(infra, long_lived) is not None else _code_path(infra)


def _submission(cluster: Unit, role: str, name: str, job_id: str, **fields: object) -> Unit:
    settings = {"clusterSelector": {"ray.io/cluster": cluster.name}, "jobId": job_id, "submissionMode": "HTTPMode"}
    return Unit("Submission", role, name, settings=settings)._replace(**fields)  # type: ignore[arg-type]


def daemon_unit(inputs: Inputs, cluster: Unit) -> Unit | None:
    """A daemon is named for its own content, so a new training run does not start a second one."""
    infra, origin = inputs.infra, (*cluster.origin, "daemon")
    if not (daemon := infra.get(origin)):
        return None
    env = texts(infra, (*origin, "env"))
    uploads = daemon.get("rayUploadPaths")
    folder = None if uploads else _code_path(infra)
    setup = [*_exports(env), *([f"cd {quote(folder)}"] if folder else [])]
    entrypoint = as_script(daemon["entrypoint"])
    launcher = _launcher("", setup, None)
    digest = short_hash(json.dumps([cluster.name, entrypoint, launcher, uploads, daemon.get("submissionId")]))
    name = with_digest(cluster.name, RAY_JOB, "-daemon", digest)
    files_at = _unpacked_at(infra, name)
    return _submission(
        cluster,
        f"{cluster.role}-daemon",
        name,
        f"{daemon['submissionId']}-{digest}" if "submissionId" in daemon else name,
        origin=origin,
        wave=cluster.wave + 1,
        long_lived=True,
        files={"entrypoint.sh": entrypoint, "launch.sh": _launcher(files_at, setup, None)},
        files_at=files_at,
        upload=tuple(uploads) if uploads else None,
    )


def _deadlines(inputs: Inputs) -> Json:
    queued = inputs.infra.get("scheduler.kind") in ("kai", "volcano") or _inline_scheduler(inputs.infra)
    start = inputs.infra.get("deadlines.start", _QUEUED_START_SECONDS if queued else _START_SECONDS)
    return present(
        activeDeadlineSeconds=inputs.infra.get("deadlines.run"),
        preRunningDeadlineSeconds=start if inputs.profile.version("kuberay") >= (1, 6) else None,
    )


def _inline_scheduler(infra: Config) -> bool:
    name = infra.get("kuberay.training.spec.headGroupSpec.template.spec.schedulerName", "default-scheduler")
    return bool(name != "default-scheduler")


def training_unit(inputs: Inputs, cluster: Unit, run_id: str, recipe: str, entrypoint: str, waits: list[str]) -> Unit:
    infra, long_lived = inputs.infra, inputs.request.raycluster
    files_at = _unpacked_at(infra, run_id) if long_lived else FILES_AT
    config_path = f"{files_at}/recipe.yaml"
    # Never `runtimeEnvYAML`: NeMo-RL passes its whole environment to `ray.init`, and Ray refuses a name given twice.
    env = {"NRL_K8S_RUN_ID": run_id, "TAO_CONFIG_PATH": config_path} | launch_variables(infra, run_id)
    folder = working_folder(infra, long_lived)
    setup = [*(_exports(env) if long_lived else ()), *waits, *([f"cd {quote(folder)}"] if folder else [])]
    logs = storage_of(infra).logs_folder(folder_id(inputs, run_id))
    files = {
        "recipe.yaml": recipe,
        "entrypoint.sh": filled(entrypoint, {"config_path": config_path}),
        "launch.sh": _launcher(files_at, setup, logs and f"{logs.path}/driver.log"),
    }
    upload = _training_upload(infra, long_lived)
    if long_lived:
        job = _submission(cluster, "training", run_id, run_id, files=files, files_at=files_at, upload=upload)
        return job._replace(settings={**job.settings, **_deadlines(inputs)})
    head, *workers = cluster.groups
    head = head._replace(template=merged(with_files(head.template, run_id), patch({"env": variables(env)})))
    shared = patch({"env": variables(texts(infra, "launch.env"))})
    settings = _deadlines(inputs) | present(
        entrypoint=f"bash -o pipefail {FILES_AT}/launch.sh",
        jobId=run_id if upload is None else None,  # tao-apply fills it in once the code is there
        submissionMode="HTTPMode" if upload is None else "InteractiveMode",
        shutdownAfterJobFinishes=True,
        ttlSecondsAfterFinished=0,
        backoffLimit=infra.get("restarts") or None,
    )
    groups = (head, *(group._replace(template=merged(group.template, shared)) for group in workers))
    return cluster._replace(
        kind="RayJob",
        name=run_id,
        groups=groups,
        settings=settings,
        wave=0,
        long_lived=False,
        files=files,
        upload=upload,
    )
