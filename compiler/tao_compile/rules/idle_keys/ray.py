"""Keys that come from nrl-k8s."""

from tao_compile.model.infra import RAY_ROLES
from tao_compile.plan import Plan, Unit
from tao_compile.rules.idle_keys.reasons import Idle, each, in_pods
from tao_compile.values import Json


def submit(plan: Plan, _section: Json) -> Idle:
    if not any(unit.kind == "Submission" for unit in plan.units):
        yield "submit.execTmpDir", "only a job on a long-lived cluster writes files there"
    yield from each(("submit.kind", "submit.portForward", "submit.devPod"), "nrl-k8s ignores it too")


def launch(plan: Plan, section: Json) -> Idle:
    infra, main = plan.infra, plan.main
    yield "launch.attach", "`kuberay.<role>.name` names a cluster, and `--raycluster` submits to it"
    yield "launch.peerWatcher", "nrl-k8s ignores it too"
    if main.kind != "Submission":  # a submission exports its variables last
        for other in ("launch.secretEnv", "networking.extra_env"):
            names = (name for name in section.get("env", ()) if name in infra.get(other, ()))
            yield from each((("launch", "env", name) for name in names), f"`{other}` replaces it")
    if not plan.entrypoint:
        return
    jobs = [unit for unit in plan.units if unit.kind in ("RayJob", "Submission")]
    if section.get("mode") == "bringup":
        keys = ("entrypoint", "env", "runMode", *(() if jobs else ("codeSource", "codePath", "rayUploadPaths")))
        others = (*(f"launch.{key}" for key in keys), "deadlines", "restarts", *(() if jobs else ("submit",)))
        yield from each(others, "`launch.mode: bringup` starts no training job")
    else:
        yield "launch.mode", "only `bringup` changes anything; for a long-lived cluster, use `--raycluster`"
    if all(job.upload is None for job in jobs):
        yield "launch.rayUploadPaths", "no code is uploaded; set `launch.codeSource: upload`"
    elif all(job.upload is not None for job in jobs):
        yield "launch.codePath", "the entrypoint starts in the uploaded code"


def _cluster_of(plan: Plan, role: str) -> Unit | None:
    return next((unit for unit in plan.units if unit.is_ray and unit.role == role), None)


def resources(plan: Plan, _section: Json) -> Idle:
    for role in RAY_ROLES if plan.entrypoint else ():
        if not (cluster := _cluster_of(plan, role)):
            yield ("resources", role), f"there is no `kuberay.{role}`"
        elif not cluster.workers:
            yield ("resources", role, "worker"), "this cluster has no workers"


def _health_check(plan: Plan, path: tuple[str, ...]) -> Idle:
    if plan.main.kind == "RayCluster" or plan.infra.get("launch.mode") == "bringup":
        yield (*path, "healthCheckUrl"), "no training job is there to wait for it"
        yield (*path, "healthCheckTimeoutS"), "no training job is there to wait"
    elif not plan.infra.get((*path, "healthCheckUrl")):
        yield (*path, "healthCheckTimeoutS"), "there is no `healthCheckUrl`"


def kuberay(plan: Plan, section: Json) -> Idle:
    for role, settings in section.items():
        if not (cluster := _cluster_of(plan, role)):
            continue
        where, size = ("kuberay", role), settings.get("segmentSize", 0)
        if not cluster.long_lived:
            yield (*where, "daemon"), "a daemon needs a long-lived cluster; use `--raycluster`"
            if plan.inputs.request.name:
                yield (*where, "name"), "the run has a name of its own, and its cluster is not long-lived"
        yield from _health_check(plan, (*where, "daemon"))
        if "spec" in settings:
            yield (*where, "nodes"), "`spec` says how many pods there are"
            if all(group.get("replicas", 0) <= size for group in settings["spec"].get("workerGroupSpecs", ())):
                yield (*where, "segmentSize"), "no worker group is larger than that"
        elif not plan.inputs.hardware.domain_nodes:
            yield (*where, "segmentSize"), "the profile has no NVLink domains"
        elif sum(group.pods for group in cluster.workers) < 2:
            yield (*where, "segmentSize"), "this cluster has fewer than two workers"


def deployments(plan: Plan, section: Json) -> Idle:
    for key in section:
        yield from _health_check(plan, ("deployments", key))


def restarts(plan: Plan, count: int) -> Idle:
    if count and plan.main.kind == "Submission":
        yield "restarts", "KubeRay does not retry a job on a long-lived cluster"


def image(plan: Plan, _image: str) -> Idle:
    if plan.trainer.groups[0].origin and not in_pods(plan, "image"):
        yield "image", "every container names its own image"


def ray_version(plan: Plan, _version: object) -> Idle:
    if all(plan.infra.get((*unit.origin, "spec", "rayVersion")) for unit in plan.units if unit.is_ray):
        yield "rayVersion", "the cluster's `spec` has its own"
