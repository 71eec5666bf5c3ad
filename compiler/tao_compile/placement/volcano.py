"""Volcano. KubeRay makes a Ray cluster's PodGroup from labels; a Job needs one of ours."""

from tao_compile.model.quantity import amount
from tao_compile.placement.affinity import with_affinity
from tao_compile.placement.segments import domains_of
from tao_compile.plan import Plan, Unit
from tao_compile.pods import patch
from tao_compile.values import Json, dig, present
from tao_compile.well_known import VOLCANO_QUEUE


def _pod_group(plan: Plan, unit: Unit) -> Json:
    (group,) = unit.groups
    resource, tier = plan.profile.gpu_resource, plan.infra.get("scheduler.tier")
    gpus = int(amount(dig(group.main, ("resources", "limits", resource), 0))) * group.pods
    return present(
        minMember=group.pods,
        minResources={resource: str(gpus)} if gpus else None,
        queue=plan.infra.get("scheduler.queue"),
        priorityClassName=plan.infra.get("priority"),
        networkTopology=None if tier is None else {"mode": "hard", "highestTierAllowed": tier},
    )


def under_volcano(plan: Plan, unit: Unit) -> Unit:
    infra = plan.infra
    if domains := domains_of(plan, unit):  # Volcano's own topology knows HyperNodes, not node labels
        unit = with_affinity(plan, unit, domains)
    unit = unit.patched(patch(schedulerName="volcano", priorityClassName=infra.get("priority")))
    if not unit.is_ray:
        member = patch(metadata={"annotations": {"scheduling.k8s.io/group-name": unit.name}})
        return unit.patched(member)._replace(pod_group=_pod_group(plan, unit))
    labels = present(
        **{VOLCANO_QUEUE: infra.get("scheduler.queue"), "ray.io/priority-class-name": infra.get("priority")}
    )
    if (tier := infra.get("scheduler.tier")) is not None:
        labels |= {
            "volcano.sh/network-topology-mode": "hard",
            "volcano.sh/network-topology-highest-tier-allowed": str(tier),
        }
    return unit._replace(labels={**unit.labels, **labels})
