"""The training job: a RayJob with a cluster of its own, or a submission to a long-lived one."""

from shlex import quote

from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import storage_of
from tao_compile.model.texts import texts
from tao_compile.plan import Files, Unit
from tao_compile.pods import merged, patch, variables
from tao_compile.values import Json, present
from tao_compile.workloads.common import filled, folder_id, launch_variables, with_files
from tao_compile.workloads.nemo_rl.code import code_lines, training_upload
from tao_compile.workloads.nemo_rl.submission import exports, on_head, submission
from tao_compile.workloads.network import driver_lines
from tao_compile.workloads.scripts import FILES_AT, script

_START_SECONDS = 7200
_QUEUED_START_SECONDS = 86400  # under KAI and Volcano, time in the queue counts
_INLINE_SCHEDULER = "kuberay.training.spec.headGroupSpec.template.spec.schedulerName"


def _deadlines(inputs: Inputs) -> Json:
    infra = inputs.infra
    inline = infra.get(_INLINE_SCHEDULER, "default-scheduler") != "default-scheduler"
    queued = inline or infra.get("scheduler.kind") in ("kai", "volcano")
    start = infra.get("deadlines.start", _QUEUED_START_SECONDS if queued else _START_SECONDS)
    return present(
        # On a long-lived cluster KubeRay would only mark the job as failed, while it went on training.
        activeDeadlineSeconds=None if inputs.request.raycluster else infra.get("deadlines.run"),
        preRunningDeadlineSeconds=start if inputs.profile.version("kuberay") >= (1, 6) else None,
    )


def _folder_lines(inputs: Inputs, run_id: str) -> list[str]:
    """The head, and Ray's copy of the log, go when the job ends."""
    storage, owner = storage_of(inputs.infra), folder_id(inputs, run_id)
    logs, results = storage.logs_folder(owner), storage.results_folder(owner)
    if not logs or not results:
        return []
    return [
        *([f"require_earlier_run {logs.path}"] if inputs.request.resume else []),
        f"keep_log {logs.path}/driver.log",
        f"export PYTHONUNBUFFERED=1 TAO_RESULTS_DIR={results.path}",
    ]


def _launcher(inputs: Inputs, run_id: str, files_at: str, setup: list[str]) -> str:
    infra, long_lived = inputs.infra, inputs.request.raycluster
    # A long-lived cluster is not deleted at the deadline, so its job must end itself.
    seconds = infra.get("deadlines.run")
    limit = f"timeout --foreground --kill-after=60 {int(seconds)} " if long_lived and seconds else ""
    lines = [
        *_folder_lines(inputs, run_id),
        *setup,
        *code_lines(infra, training_upload(infra, long_lived)),
        f"{limit}bash -o pipefail {files_at}/entrypoint.sh 9>&-",
    ]
    return script(lines, shell="bash")


def _with_own_cluster(inputs: Inputs, cluster: Unit, run_id: str, env: dict[str, str], files: Files) -> Unit:
    infra = inputs.infra
    upload = training_upload(infra, long_lived=False)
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
    return cluster._replace(
        kind="RayJob",
        name=run_id,
        groups=(head, *(group._replace(template=merged(group.template, shared)) for group in workers)),
        settings=settings,
        wave=0,
        long_lived=False,
        files=files,
        upload=upload,
    )


def training_unit(inputs: Inputs, cluster: Unit, run_id: str, recipe: str, entrypoint: str, waits: list[str]) -> Unit:
    infra, long_lived = inputs.infra, inputs.request.raycluster
    files_at = on_head(infra, run_id) if long_lived else FILES_AT
    config_path = f"{files_at}/recipe.yaml"
    # Never `runtimeEnvYAML`: NeMo-RL passes its whole environment to `ray.init`, and Ray refuses a name given twice.
    env = {"NRL_K8S_RUN_ID": run_id, "TAO_CONFIG_PATH": config_path} | launch_variables(infra, run_id)
    setup = waits
    if long_lived:
        sized_for_one = not any(infra.get(("kuberay", "training", key)) for key in ("spec", "nodes"))
        setup = [*([f"take_turn {quote(on_head(infra, 'turn'))}"] if sized_for_one else []), *exports(env), *waits]
    files = {
        "recipe.yaml": recipe,
        "entrypoint.sh": filled(entrypoint, {"config_path": config_path}),
        "launch.sh": _launcher(inputs, run_id, files_at, [*setup, *driver_lines(inputs.hardware, cluster)]),
    }
    if not long_lived:
        return _with_own_cluster(inputs, cluster, run_id, env, files)
    job = submission(infra, cluster, "training", run_id, run_id, files, training_upload(infra, long_lived))
    return job._replace(settings={**job.settings, **_deadlines(inputs)})
