"""What `ray start` is told of a pod, against what the pod has and the recipe needs."""

from typing import Any

from tao_compile.model.nodes import GPUS, split_of
from tao_compile.model.quantity import amount
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import MAIN, Fault, Faults, in_pods, pod_kinds
from tao_compile.rules.kubernetes.resources import shared_memory
from tao_compile.rules.places import group_span, pod_span
from tao_compile.values import KeyPath, dig

_PARAMS = "rayStartParams"
_NUMBERS = ("num-cpus", "num-gpus", "memory", "object-store-memory", "port", "dashboard-port")
_SLOW_STORE_BYTES = 10**10  # past this, Ray refuses to keep its object store on disk
# Ray CPUs that NeMo-RL reserves with each training GPU, when generation is colocated and when it is not.
_CPUS_PER_GPU = {"grpo": (2, 1), "ppo": (3, 2), "distillation": (3, 3)}


def _inline_groups(plan: Plan) -> list[tuple[Unit, PodGroup]]:
    return [(unit, group) for unit, group in pod_kinds(plan) if unit.is_ray and group.origin]


def _number(group: PodGroup, parameter: str, resource: str = "") -> int | None:
    """A start parameter, or else the group's resource that stands for it. None if unset, or left to the shell."""
    text = group.settings.get(_PARAMS, {}).get(parameter) or group.settings.get("resources", {}).get(resource, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None


def _gpu_limit(group: PodGroup) -> tuple[str, int]:
    """The limit that KubeRay takes for the first container's GPUs."""
    for name, size in sorted(dig(group.main, "resources.limits", {}).items()):
        if (name.endswith("gpu") or name.startswith("nvidia.com/mig-")) and amount(size):
            return name, int(amount(size))
    return "", 0


def ray_gpus(group: PodGroup) -> int:
    """The GPUs that Ray can use in each of a group's pods."""
    declared, limit = _number(group, "num-gpus", "GPU"), _gpu_limit(group)[1]
    return (limit or group.gpus) if declared is None else min(declared, limit or declared)


def ray_start_parameter(plan: Plan) -> Findings:
    """`ray start` takes counts and byte sizes as plain whole numbers, and exits on `8Gi` or `0.5`."""
    for _, group in _inline_groups(plan):
        for name in _NUMBERS:
            text = group.settings[_PARAMS].get(name, "0")
            if "$" not in text and not text.replace("_", "").isdecimal():
                fix = 'Write it in bytes, as "8000000000".' if "memory" in name else 'Write it like "4".'
                yield Finding(f"`{name}` must be a whole number", fix, (group_span(plan, group, _PARAMS, name),))


def ray_gpu_count(plan: Plan) -> Findings:
    """Ray believes `num-gpus` without checking it, and counts the host's GPUs where nothing says how many there are.

    More than the container's limit is an error: work lands on GPUs that the pod does not have. Fewer leaves GPUs idle.
    A head without GPUs should say `num-gpus: "0"`, as it may start on a GPU node.
    """
    for unit, group in _inline_groups(plan):
        declared, (name, limit) = _number(group, "num-gpus", "GPU"), _gpu_limit(group)
        has_claims = dig(group.main, "resources.claims")
        if declared == limit or (declared is None and limit) or (has_claims and not limit) or not group.main:
            continue
        at = group_span(plan, group, _PARAMS, "num-gpus")
        if declared is None:
            if "num-gpus" not in group.settings[_PARAMS] and unit.gpus and not group.gpus:
                message = "these pods ask for no GPUs, but Ray will use any that it finds on their node"
                yield Finding(message, 'Add `num-gpus: "0"` to `rayStartParams`.', (at,), "warning")
        elif limit or plan.profile.gpus or not plan.profile.name:
            resource = name or plan.profile.gpu_resource
            yield Finding(
                f"Ray is told of {declared} GPUs, but the container's `{resource}` limit is {limit}",
                f'Set `num-gpus` to "{limit}", or the limit to {declared}.',
                (at, pod_span(plan, group, (*MAIN, "resources", "limits", resource))),
                "error" if declared > limit else "warning",
            )


def ray_cpus_too_few(plan: Plan) -> Findings:
    """NeMo-RL reserves Ray CPUs with each GPU, and fails after the pods have started if a worker has too few.

    It takes 1 for each GPU; 2 in colocated GRPO; and up to 3 in PPO and distillation. KubeRay gives Ray the
    `num-cpus` parameter, or else the container's CPU limit, or else its request.
    """
    for unit, group in pod_kinds(plan) if plan.entrypoint else ():
        bound = "limits" if dig(group.main, "resources.limits.cpu") else "requests"
        path = (*MAIN, "resources", bound, "cpu")
        declared = _number(group, "num-cpus", "CPU")
        cpus = -int(-amount(dig(group.template, path, 0)) // 1) if declared is None else declared
        if unit is not plan.trainer or (declared is None and not cpus) or cpus >= 3 * group.gpus:
            continue
        split = split_of(plan.recipe)
        colocated, apart = _CPUS_PER_GPU.get(split.algorithm or "", (1, 1))
        shares_engine = plan.recipe.get("policy.generation.backend") == "megatron" or not split.generates
        each = apart if split.generation else 1 if shares_engine else colocated
        gpus = min(group.gpus, int(split.cluster.gpus))
        if cpus < each * gpus and (declared is not None or "num-cpus" not in group.settings.get(_PARAMS, ())):
            at = pod_span(plan, group, path) if declared is None else group_span(plan, group, _PARAMS, "num-cpus")
            message = f"the recipe needs {each} x {gpus} = {each * gpus} Ray CPUs in each pod, but Ray has {cpus}"
            yield Finding(message, f"Give each worker at least {each * gpus} CPUs.", (at, *plan.recipe.places(GPUS)))


def object_store_size(plan: Plan) -> Findings:
    """Ray's object store lives in /dev/shm, within the container's memory.

    Where it does not fit, Ray keeps it on disk, which is slow, or past 10 GB refuses to start.
    """
    for _, group in _inline_groups(plan):
        if not (store := _number(group, "object-store-memory")):
            continue
        memory = (*MAIN, "resources", "limits", "memory")
        rooms: dict[str, tuple[KeyPath, Any]] = {
            "the memory limit": (memory, dig(group.template, memory)),
            "/dev/shm": shared_memory(group) or ((), None),
        }
        for what, (path, size) in rooms.items():
            if size and store >= amount(size) >= 2**20:
                yield Finding(
                    f"the object store ({store / 2**30:.3g}Gi) does not fit in {what} ({size})",
                    f"Set `object-store-memory` to at most {int(amount(size) * 0.9)}, or raise {what}.",
                    (group_span(plan, group, _PARAMS, "object-store-memory"), pod_span(plan, group, path)),
                    "error" if path == memory or store > _SLOW_STORE_BYTES else "warning",
                )
                break


def head_takes_actors(plan: Plan) -> Findings:
    """NeMo-Gym's actor can land on a head that offers Ray CPUs but has no GPU, and fail there."""
    unit = plan.trainer
    if plan.entrypoint and unit.gpus and plan.recipe.get("env.should_use_nemo_gym") is True:
        head = unit.groups[0]
        is_local = not any(other.role == "gym" for other in plan.units)
        if head.origin and is_local and not head.gpus and _number(head, "num-cpus", "CPU") != 0:
            message = "the head offers Ray its CPUs, so NeMo-Gym's actor may start where there is no GPU"
            at = group_span(plan, head, _PARAMS, "num-cpus")
            yield Finding(message, 'Set `num-cpus: "0"` in the head\'s `rayStartParams`.', (at,), "warning")


def _ray_not_first(unit: Unit, group: PodGroup) -> Faults:
    listed = group.template["spec"]["containers"] if unit.is_ray else []
    if len(listed) > 1 and "ray" not in listed[0]["name"] and not _gpu_limit(group)[1]:
        for index, container in enumerate(listed):
            if container["name"] in ("ray-head", "ray-worker"):
                message = f"KubeRay starts Ray in the first container, `{listed[0]['name']}`, and not in this one"
                yield Fault(("spec", "containers", index, "name"), message, "Move it to the top of `containers`.")


def ray_container_not_first(plan: Plan) -> Findings:
    """KubeRay takes a pod's first container for Ray's, whatever its name, and so do the infra file's keys."""
    return in_pods(plan, _ray_not_first)


RULES = (
    ray_start_parameter,
    ray_gpu_count,
    ray_cpus_too_few,
    object_store_size,
    head_takes_actors,
    ray_container_not_first,
)
