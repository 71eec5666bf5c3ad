"""Kueue. It reads the queue from the top object and topology from pod templates, and sets `suspend` itself."""

from tao_compile.placement.affinity import with_affinity
from tao_compile.placement.segments import Domains, annotated, domains_of, replacing
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.well_known import KUEUE_PODSET, KUEUE_QUEUE

_TOPOLOGY = (0, 14)  # on by default from here


def _sliced(domains: Domains) -> list[PodGroup]:
    """Slices rather than a group for each segment: a Workload holds few pod sets."""
    label, group, size = domains
    if size in (0, group.replicas):
        return [
            annotated(
                group._replace(bound=size), {f"{KUEUE_PODSET}-{'required' if size else 'preferred'}-topology": label}
            )
        ]
    rest = group.replicas % size
    slices = {f"{KUEUE_PODSET}-slice-required-topology": label, f"{KUEUE_PODSET}-slice-size": str(size)}
    groups = [annotated(group._replace(replicas=group.replicas - rest, bound=size), slices)]
    if rest:
        remainder = group._replace(name=f"{group.name}-rest", replicas=rest, bound=rest)
        groups.append(annotated(remainder, {f"{KUEUE_PODSET}-required-topology": label}))
    return groups


def under_kueue(plan: Plan, unit: Unit) -> Unit:
    labels = {KUEUE_QUEUE: plan.infra.get("scheduler.queue")}
    if priority := plan.infra.get("priority"):
        labels["kueue.x-k8s.io/priority-class"] = priority
    if domains := domains_of(plan, unit):
        profile = plan.inputs.hardware
        if profile.version("kueue") >= _TOPOLOGY and plan.infra.get("scheduler.topologyAware", True):
            level = profile.config.get("nvlink.kueueLabel", domains.label)
            unit = replacing(unit, domains, _sliced(domains._replace(label=level)))
        else:
            unit = with_affinity(plan, unit, domains)
    return unit._replace(labels={**unit.labels, **labels})
