"""Keys that any run may have."""

from collections.abc import Callable

from tao_compile.model.storage import storage_of
from tao_compile.plan import Plan
from tao_compile.pods import HEAD, TAO, WORKER
from tao_compile.rules.idle_keys.reasons import Idle, each, in_pods
from tao_compile.values import Json

_NETWORK_VARIABLES = ("gloo_socket_ifname", "nccl_socket_ifname", "nccl_ib_disable", "nccl_net")


def scheduler(plan: Plan, section: Json) -> Idle:
    kind = plan.scheduler
    if kind == "default":
        yield "scheduler.queue", "Kubernetes' own scheduler has no queues; set `scheduler.kind`"
    for key, kinds in (
        ("topology", "kai"),
        ("preemptible", "kai"),
        ("tier", "volcano"),
        ("topologyAware", "kai kueue"),
    ):
        if key in section and kind not in kinds.split():
            yield ("scheduler", key), f"it needs `scheduler.kind` to be {kinds.replace(' ', ' or ')}"
    if "topology" in section or "topologyAware" in section:
        placed = [unit for unit in plan.units if any(not group.origin and group.pods > 1 for group in unit.workers)]
        if not plan.inputs.hardware.domain_nodes:
            yield from each(("scheduler.topology", "scheduler.topologyAware"), "the profile has no NVLink domains")
        elif not placed:
            reason = "it places generated pods on several nodes, and this run has none"
            yield from each(("scheduler.topology", "scheduler.topologyAware"), reason)
        elif section.get("topologyAware") is False:
            yield "scheduler.topology", "`scheduler.topologyAware` is off"


def placement(plan: Plan, section: Json) -> Idle:
    have_gpus = {bool(group.gpus) for _, group in plan.groups() if group.role != "service"}
    if False not in have_gpus:
        yield "placement.head", "every pod of this run has GPUs"
    elif True not in have_gpus and "head" in section:
        keys = (("placement", key) for key in section if key != "head")
        yield from each(keys, "no pod has GPUs, so `placement.head` is used instead")


def networking(plan: Plan, section: Json) -> Idle:
    for key in _NETWORK_VARIABLES:
        if key.upper() in section.get("extra_env", ()):
            yield ("networking", key), f"`networking.extra_env.{key.upper()}` replaces it"


def volume(key: str) -> Callable[[Plan, Json], Idle]:
    def idle(plan: Plan, section: Json) -> Idle:
        volume, kind = getattr(storage_of(plan.infra), key), section.get("kind", "auto")
        source = volume.source if volume else {}
        yield (key, "size"), "a run never makes its volume; size the claim itself"
        if not volume:
            reason = "no `pvcName` is given" if kind == "auto" else f"`kind: {kind}` mounts nothing"
            yield from each(((key, name) for name in section if name != "kind"), reason)
        if "persistentVolumeClaim" not in source:
            yield from each(((key, "pvcName"), (key, "accessMode")), f"`kind: {kind}` mounts no claim")
        elif ("kuberay" in plan.infra.data or "podTemplate" in plan.infra.data) and not in_pods(plan, (key, "pvcName")):
            yield (key, "pvcName"), f"every pod already has another volume at {volume.mount_path}"
        if "hostPath" not in source:
            yield (key, "hostPath"), "the claim is mounted instead"

    return idle


def workspace(plan: Plan, section: Json) -> Idle:
    yield from volume("workspace")(plan, section)
    if plan.infra.get("launch.codeSource") != "lustre" or plan.infra.get("launch.codePath"):
        yield "workspace.repoSubdir", "it is for `launch.codeSource: lustre` without `launch.codePath`"


def deadlines(plan: Plan, section: Json) -> Idle:
    if plan.entrypoint and plan.profile.version("kuberay") < (1, 6):
        yield "deadlines.start", "KubeRay has a start deadline only from 1.6"
    if plan.action and not any(str(section.get("start")) in str(text) for text in plan.main.files.values()):
        yield "deadlines.start", "a TAO run on one node, with nothing to stage or upload, waits for nothing"


def fit(plan: Plan, wanted: bool) -> Idle:
    if wanted and not plan.inputs.hardware.gpus:
        yield "fit", "it needs a `profile` that has GPUs"


def pod_template(plan: Plan, section: Json) -> Idle:
    there = {group.main.get("name") for _, group in plan.groups()}
    for index, container in enumerate(section.get("spec", {}).get("containers", ())):
        if container.get("name") in {HEAD, WORKER, TAO} - there:
            yield ("podTemplate", "spec", "containers", index), f"no pod has a container `{container['name']}`"
