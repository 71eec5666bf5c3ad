"""Ray clusters: from an inline nrl-k8s spec, or generated from a node count."""

from tao_compile.diagnostics import refuse
from tao_compile.model.inputs import Inputs
from tao_compile.model.nodes import GPUS, GYM_NODES, NODES, SEGMENT, Unknown, known
from tao_compile.plan import PodGroup, Unit
from tao_compile.pods import HEAD, WORKER, gpus_in, literal
from tao_compile.source.config import Config
from tao_compile.values import Json, KeyPath, present
from tao_compile.well_known import OWN_COMMAND
from tao_compile.workloads.network import node_lines
from tao_compile.workloads.scripts import piece

_HEAD_PORTS = [
    {"containerPort": port, "name": name}
    for name, port in (("gcs-server", 6379), ("dashboard", 8265), ("client", 10001))
]
# With no CPUs on the head, no actor can land on a node that has no GPU.
_HEAD_PARAMS = {"dashboard-host": "0.0.0.0", "num-cpus": "0", "num-gpus": "0"}
_COUNTS = ("replicas", "minReplicas", "maxReplicas")


def _inline_group(inputs: Inputs, section: Json, origin: KeyPath) -> PodGroup:
    settings: Json = {"rayStartParams": {}} | section
    template = settings.pop("template")
    declared = settings["rayStartParams"].get("num-gpus", "")
    gpus = gpus_in(template, inputs.profile.gpu_resource) or (
        int(declared) if declared.isdecimal() and len(declared) < 5 else 0
    )
    if "groupName" not in settings:
        return PodGroup("head", "head", 1, gpus, template, (*origin, "template"), settings)
    # KubeRay clamps the count without a word.
    replicas = min(max(settings.get("replicas", 0), settings.get("minReplicas", 0)), settings.get("maxReplicas", 2**31))
    return PodGroup(settings.pop("groupName"), "worker", int(replicas), gpus, template, (*origin, "template"), settings)


def _inline_segments(infra: Config, group: PodGroup, origin: KeyPath) -> list[PodGroup]:
    size = int(infra.get((*origin, "segmentSize"), 0))
    if group.role == "head" or not size or group.replicas <= size:
        return [group]
    assert group.origin
    if group.replicas % size or group.replicas > 10_000:
        sizes = [str(size) for size in range(2, 73) if group.replicas % size == 0]
        at, *others = infra.places((*origin, "segmentSize"), (*group.origin[:-1], "replicas"))
        message = f"{group.replicas} pods in `{group.name}` do not split into segments of {size}"
        raise refuse("segment-split", at, message, f"Set segmentSize to one of: {', '.join(sizes) or 1}.", *others)
    settings = {**group.settings, **dict.fromkeys(_COUNTS, size)}
    return [
        group._replace(name=f"{group.name}-segment-{index}", replicas=size, settings=settings)
        for index in range(group.replicas // size)
    ]


def _inline(inputs: Inputs, origin: KeyPath) -> tuple[list[PodGroup], Json]:
    settings = dict(inputs.infra.get((*origin, "spec")))
    groups = [_inline_group(inputs, settings.pop("headGroupSpec"), (*origin, "spec", "headGroupSpec"))]
    for index, section in enumerate(settings.pop("workerGroupSpecs", ())):
        group = _inline_group(inputs, section, (*origin, "spec", "workerGroupSpecs", index))
        groups += _inline_segments(inputs.infra, group, origin)
    return groups, settings


def _worker_template(inputs: Inputs, gpus: int) -> Json:
    """KubeRay's own start command, unless the hardware needs something to happen before it."""
    profile = inputs.hardware
    lines = [*node_lines(profile), *([piece("ray_worker.sh").rstrip()] if profile.domain_nodes else [])]
    if not lines or gpus != profile.gpus:
        return {"spec": {"containers": [{"name": WORKER}]}}
    start = "\n".join(["ulimit -n 65536", *lines, 'eval "$KUBERAY_GEN_RAY_START_CMD"\n'])
    return {
        "metadata": {"annotations": {OWN_COMMAND: "true"}},
        "spec": {"containers": [{"name": WORKER, "command": ["/bin/bash", "-c", "--"], "args": [literal(start)]}]},
    }


def _generated(inputs: Inputs, recipe: Config, role: str) -> list[PodGroup]:
    infra = inputs.infra
    nodes, gpus = infra.get(("kuberay", role, "nodes")), infra.get(("resources", role, "worker", "gpu"))
    try:
        if nodes is None:
            nodes = (
                known(recipe, NODES) + known(recipe, GYM_NODES, 0) if role == "training" else int(role == "generation")
            )
        if gpus is None:
            gpus = (role != "training" and inputs.hardware.gpus) or known(recipe, GPUS)
    except Unknown as unknown:
        message = f"`{unknown.args[0]}` is unset or comes from the shell, so the pods cannot be sized"
        fix = f"Give it a value, or set `kuberay.{role}.nodes` and `resources.{role}.worker.gpu`."
        raise refuse("shape-unknown", recipe.span(unknown.args[0]), message, fix) from None
    head_template = {"spec": {"containers": [{"name": HEAD, "ports": _HEAD_PORTS}]}}
    # A side cluster may be only a head, and its daemon's actors must run somewhere.
    params = _HEAD_PARAMS if nodes else {key: value for key, value in _HEAD_PARAMS.items() if key != "num-cpus"}
    groups = [PodGroup("head", "head", 1, 0, head_template, settings={"rayStartParams": params})]
    if nodes:
        groups.append(PodGroup("gpu-workers", "worker", int(nodes), int(gpus), _worker_template(inputs, gpus)))
    return groups


def cluster_unit(inputs: Inputs, recipe: Config, role: str, name: str, wave: int) -> Unit:
    """A long-lived RayCluster. A RayJob that owns its cluster is made from one."""
    infra, origin = inputs.infra, ("kuberay", role)
    segment = infra.get((*origin, "segmentSize")) or (recipe.get(SEGMENT) if role == "training" else None)
    groups, settings = (
        _inline(inputs, origin) if infra.get((*origin, "spec")) else (_generated(inputs, recipe, role), {})
    )
    version = infra.as_written("rayVersion") if "rayVersion" in infra.data else None
    return Unit(
        "RayCluster",
        role,
        name,
        tuple(groups),
        cluster_settings=present(rayVersion=version) | settings,
        origin=origin,
        wave=wave,
        long_lived=True,
        segment=int(segment) if isinstance(segment, int | float) else 0,
    )
