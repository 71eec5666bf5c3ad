"""The recipe's GPU shape against the pods and the profile."""

from tao_compile.diagnostics import Span
from tao_compile.model.nodes import GPUS, GYM_NODES, NODES, known
from tao_compile.plan import Plan, PodGroup
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import pod_span


def _gpus_at(plan: Plan, role: str, group: PodGroup) -> Span:
    key = ("resources", role, group.role, "gpu")
    if plan.infra.get(key) is not None:
        span = plan.infra.span(key)
    elif group.origin or role not in ("training", "probe"):
        span = pod_span(plan, group, ("spec", "containers", 0, "resources", "limits", plan.profile.gpu_resource))
    else:
        span = plan.shape[1]
    return span.saying(f"{group.gpus} GPUs in each pod")


def _pods_at(plan: Plan, groups: list[PodGroup]) -> Span:
    origin = groups[-1].origin if groups else None
    fallback = "kuberay.training.spec" if plan.infra.get("kuberay.training.spec") else "kuberay.training.nodes"
    span = plan.infra.span((*origin[:-1], "replicas") if origin else fallback)
    return span.saying(f"{sum(group.pods for group in groups)} GPU pods")


def _wanted(plan: Plan) -> tuple[int, int, list[PodGroup]]:
    """The nodes that a NeMo-RL recipe needs, the GPUs in each, and the pods that have GPUs."""
    nodes = known(plan.recipe, NODES) + known(plan.recipe, GYM_NODES, 0)
    return nodes, known(plan.recipe, GPUS), [group for group in plan.trainer.groups if group.gpus]


def gpus_exceed_node(plan: Plan) -> Findings:
    """A pod that wants more GPUs than one node has stays Pending for ever."""
    profile = plan.profile
    for unit, group in plan.groups():
        if 0 < profile.gpus < group.gpus:
            total = sum(other.pods * other.gpus for other in unit.groups)
            fix = f"Ask for at most {profile.gpus} GPUs in each pod."
            if not group.origin and total % profile.gpus == 0:
                fix = f"Set `fit: true`, or ask for {total // profile.gpus} nodes of {profile.gpus} GPUs."
            limit = profile.config.span("gpus").saying(f"a {profile.name} node has {profile.gpus}")
            message = f"each pod asks for {group.gpus} GPUs, but a {profile.name} node has {profile.gpus}"
            yield Finding(message, fix, (_gpus_at(plan, unit.role, group), limit))


def recipe_exceeds_pods(plan: Plan) -> Findings:
    """Ray cannot place a recipe on fewer or smaller pods than it asks for.

    The pods start and take their GPUs, and the driver fails a few minutes later. A recipe needs
    `cluster.num_nodes` pods of `cluster.gpus_per_node` GPUs, and `env.nemo_gym.num_gpu_nodes` more for judges.
    """
    if not plan.entrypoint or plan.trainer.cluster_settings.get("enableInTreeAutoscaling"):
        return
    nodes, gpus, groups = _wanted(plan)
    # Ray packs bundles by node, so a pod twice the size serves for two.
    if sum(group.pods * (group.gpus // gpus) for group in groups) >= nodes:
        return
    pods, size = sum(group.pods for group in groups), max((group.gpus for group in groups), default=0)
    have = f"{pods} x {size} = {plan.trainer.gpus}"
    message = f"the recipe needs {nodes} x {gpus} = {nodes * gpus} GPUs, but the pods are {have}"
    fix = f"Give the cluster {nodes} pods of {gpus} GPUs"
    judges = known(plan.recipe, GYM_NODES, 0)
    fix += f", or set {NODES}={pods - judges} and {GPUS}={size}." if pods > judges else "."
    keys = [*([NODES, GYM_NODES] if pods < nodes else []), *([GPUS] if size < gpus else [])] or [NODES, GPUS]
    sizes = [_gpus_at(plan, "training", group) for group in groups if group.gpus < gpus][:1]
    yield Finding(
        message, fix, (*plan.recipe.places(*keys), *([_pods_at(plan, groups)] if pods < nodes else []), *sizes)
    )


def idle_gpus(plan: Plan) -> Findings:
    """GPUs that the pods reserve and the recipe does not use idle for the whole run.

    Judges that NeMo-Gym starts without `env.nemo_gym.num_gpu_nodes` may be using them, so this is a warning.
    """
    if plan.action and plan.trainer.gpus > plan.action.nodes * plan.action.gpus:
        message = f"each pod reserves {plan.trainer.groups[0].gpus} GPUs, but the recipe uses {plan.action.gpus}"
        places = (plan.infra.span("resources.training.worker.gpu"), plan.shape[1])
        yield Finding(message, "Remove `resources.training.worker.gpu`: the recipe sizes the pods.", places, "warning")
    if not plan.entrypoint or any(recipe_exceeds_pods(plan)):
        return
    nodes, gpus, groups = _wanted(plan)
    if (reserved := plan.trainer.gpus) > nodes * gpus:
        larger = [group for group in groups if group.gpus > gpus]
        at = _gpus_at(plan, "training", larger[0]) if larger else _pods_at(plan, groups)
        message = f"the pods reserve {reserved} GPUs, but the recipe uses {nodes} x {gpus} = {nodes * gpus}"
        fix = f"Use {nodes} pods of {gpus} GPUs. If the rest are for judges, say so with `{GYM_NODES}`."
        yield Finding(message, fix, (at, *plan.recipe.places(NODES, GPUS)), "warning")


RULES = (gpus_exceed_node, recipe_exceeds_pods, idle_gpus)
