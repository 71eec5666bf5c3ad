"""The recipe's GPU shape against the pods and the profile."""

from tao_compile.diagnostics import Span
from tao_compile.model.nodes import GPUS, GYM_NODES, NODES, known
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import MAIN, pod_kinds
from tao_compile.rules.kubernetes.nodes import on_profile
from tao_compile.rules.kubernetes.ray_start import ray_gpus
from tao_compile.rules.kubernetes.resources import requested
from tao_compile.rules.places import group_span, pod_span
from tao_compile.values import dig


def _gpus_set_at(plan: Plan, unit: Unit, group: PodGroup) -> Span | None:
    """Where the infra sizes these pods; None if the recipe does."""
    key = ("resources", unit.role if unit.is_ray else "training", group.role, "gpu")
    limit = ("resources", "limits", plan.profile.gpu_resource)
    if any(dig(container, limit) is not None for container in plan.infra.get("podTemplate.spec.containers", ())):
        return pod_span(plan, group, (*MAIN, *limit))
    if plan.infra.get(key) is not None:
        return plan.infra.span(key)
    if group.origin and dig(group.main, limit) is None and "num-gpus" in group.settings.get("rayStartParams", ()):
        return group_span(plan, group, "rayStartParams", "num-gpus")
    return pod_span(plan, group, (*MAIN, *limit)) if group.origin or not plan.shape else None


def _gpus_at(plan: Plan, unit: Unit, group: PodGroup) -> Span:
    return (_gpus_set_at(plan, unit, group) or plan.shape[1]).saying(f"{group.gpus} GPUs in each pod")


def _pods_at(plan: Plan, groups: list[PodGroup]) -> Span:
    fallback = "kuberay.training.spec" if plan.infra.get("kuberay.training.spec") else "kuberay.training.nodes"
    span = group_span(plan, groups[-1], "replicas") if groups and groups[-1].origin else plan.infra.span(fallback)
    return span.saying(f"{sum(group.pods for group in groups)} GPU pods")


def _wanted(plan: Plan) -> tuple[int, int, list[PodGroup]]:
    """The nodes that a NeMo-RL recipe needs, the GPUs in each, and the pods as Ray will count their GPUs."""
    nodes = known(plan.recipe, NODES) + known(plan.recipe, GYM_NODES, 0)
    running = (group for group in plan.trainer.groups if not group.settings.get("suspend"))
    groups = [group._replace(gpus=ray_gpus(group)) if group.origin else group for group in running]
    if plan.trainer.autoscales:
        groups = [one._replace(replicas=one.settings.get("maxReplicas", 2**31)) for one in groups if one.role != "head"]
    return int(nodes), int(known(plan.recipe, GPUS)), [group for group in groups if group.gpus]


def gpus_exceed_node(plan: Plan) -> Findings:
    """A pod that wants more GPUs than one node has stays Pending for ever."""
    profile = plan.profile
    for unit, group in on_profile(plan) if profile.gpus else pod_kinds(plan) if profile.name else ():
        if group.gpus > profile.gpus and (profile.gpus or requested(group, profile.gpu_resource)):
            fix = f"Ask for at most {profile.gpus} GPUs in each pod."
            if not profile.gpus:
                fix = "Use your hardware's profile, or ask for no GPUs."
            elif not _gpus_set_at(plan, unit, group) and unit.gpus % profile.gpus == 0:
                fix = f"Set `fit: true`, or ask for {unit.gpus // profile.gpus} nodes of {profile.gpus} GPUs."
            limit = profile.config.span("gpus").saying(f"a {profile.name} node has {profile.gpus}")
            message = f"each pod asks for {group.gpus} GPUs, but a {profile.name} node has {profile.gpus}"
            yield Finding(message, fix, (_gpus_at(plan, unit, group), limit))


def recipe_exceeds_pods(plan: Plan) -> Findings:
    """A recipe cannot run on fewer or smaller pods than it asks for.

    The pods start and take their GPUs, and the driver fails a few minutes later. A NeMo-RL recipe needs
    `cluster.num_nodes` pods of `cluster.gpus_per_node` GPUs, and `env.nemo_gym.num_gpu_nodes` more for judges.
    An autoscaling cluster counts at its `maxReplicas`. A TAO recipe needs its `gpus` in each pod.
    """
    unit = plan.trainer
    if plan.action and unit.groups[0].gpus < plan.action.gpus:
        message = f"the recipe uses {plan.action.gpus} GPUs in each pod, but each has {unit.groups[0].gpus}"
        fix = f"Remove this setting, so that the recipe sizes the pods, or set it to {plan.action.gpus}."
        yield Finding(message, fix, (_gpus_at(plan, unit, unit.groups[0]), plan.shape[1]))
    if not plan.entrypoint:
        return
    nodes, gpus, groups = _wanted(plan)
    # Ray packs bundles by node, so a pod twice the size serves for two.
    if sum(group.pods * (group.gpus // gpus) for group in groups) >= nodes:
        return
    pods, size = sum(group.pods for group in groups), max((group.gpus for group in groups), default=0)
    by_size = {one.gpus: sum(group.pods for group in groups if group.gpus == one.gpus) for one in groups}
    have = " + ".join(f"{count} x {each}" for each, count in by_size.items()) or "0 x 0"
    total = sum(each * count for each, count in by_size.items())
    message = f"the recipe needs {nodes} x {gpus} = {nodes * gpus} GPUs, but the pods are {have} = {total}"
    fix = f"Give the cluster {nodes} pods of {gpus} GPUs"
    judges = int(known(plan.recipe, GYM_NODES, 0))
    if not groups and any(group.main.get("resources", {}).get("claims") for group in unit.workers):
        fix += ". If they come from a claim, Ray must be told: set `rayStartParams.num-gpus`"
    usable = by_size.get(size, 0) - judges
    fix += f", or set {NODES}={usable} and {GPUS}={size}." if usable > 0 else "."
    keys = [*([NODES, GYM_NODES] if pods < nodes else []), *([GPUS] if size < gpus else [])] or [NODES, GPUS]
    sizes = [_gpus_at(plan, unit, group) for group in groups if group.gpus < gpus][:1]
    yield Finding(
        message, fix, (*plan.recipe.places(*keys), *([_pods_at(plan, groups)] if pods < nodes else []), *sizes)
    )


def idle_gpus(plan: Plan) -> Findings:
    """GPUs that the pods reserve and the recipe does not use idle for the whole run.

    Judges that NeMo-Gym starts without `env.nemo_gym.num_gpu_nodes` may be using them, so this is a warning.
    """
    unit = plan.trainer
    if plan.action and unit.groups[0].gpus > plan.action.gpus and not any(gpus_exceed_node(plan)):
        message = f"each pod reserves {unit.groups[0].gpus} GPUs, but the recipe uses {plan.action.gpus}"
        places = (_gpus_at(plan, unit, unit.groups[0]), plan.shape[1])
        yield Finding(message, "Remove this setting: the recipe sizes the pods.", places, "warning")
    if not plan.entrypoint:
        return
    nodes, gpus = int(known(plan.recipe, NODES) + known(plan.recipe, GYM_NODES, 0)), int(known(plan.recipe, GPUS))
    if unit.gpus > nodes * gpus and not any(recipe_exceeds_pods(plan)) and not any(gpus_exceed_node(plan)):
        groups = [group for group in unit.groups if group.gpus]
        larger = [group for group in groups if group.gpus > gpus]
        at = _gpus_at(plan, unit, larger[0]) if larger else _pods_at(plan, groups)
        message = f"the pods reserve {unit.gpus} GPUs, but the recipe uses {nodes} x {gpus} = {nodes * gpus}"
        fix = f"Use {nodes} pods of {gpus} GPUs. If the rest are for judges, say so with `{GYM_NODES}`."
        yield Finding(message, fix, (at, *plan.recipe.places(NODES, GPUS)), "warning")


def partial_node(plan: Plan) -> Findings:
    """Several pods that each take part of a node get none of its fast network, and may be spread over more nodes.

    A node's RDMA devices and NVLink channel go only to a pod that takes the whole node. `fit: true` reshapes the run
    to whole nodes at the same GPU total.
    """
    profile, trainer = plan.profile, plan.trainer
    if sum(group.pods for group in trainer.groups if 0 < group.gpus < profile.gpus) < 2:
        return
    for unit, group in on_profile(plan):
        if unit is trainer and group.gpus < profile.gpus and unit.role == "training":
            size = min(profile.gpus, unit.gpus)
            shape = f"{unit.gpus // size} x {size} GPUs" if unit.gpus % size == 0 else f"{size} GPUs in each pod"
            can_fit = unit.gpus % size == 0 and not plan.infra.get("fit") and not _gpus_set_at(plan, unit, group)
            yield Finding(
                f"each of several pods takes {group.gpus} of a {profile.name} node's {profile.gpus} GPUs",
                f"Set `fit: true`, which makes it {shape}." if can_fit else f"Ask for {shape}.",
                (_gpus_at(plan, unit, group), profile.config.span("gpus")),
                "warning",
            )


RULES = (gpus_exceed_node, recipe_exceeds_pods, idle_gpus, partial_node)
