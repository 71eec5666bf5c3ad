"""Decides which generated pods must share an NVLink domain."""

from typing import NamedTuple

from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import merged, patch


class Domains(NamedTuple):
    """What a unit's GPU pods want of NVLink."""

    label: str
    group: PodGroup
    size: int  # pods that must share a domain; 0 if the run is too large for one, and only prefers few


def domains_of(plan: Plan, unit: Unit) -> Domains | None:
    profile = plan.inputs.hardware
    group = next((group for group in unit.workers if not group.origin and group.fills_node(profile)), None)
    if not profile.domain_nodes or group is None or group.replicas == 1 or unit.segment == 1:
        return None
    size = min(unit.segment, group.replicas) or (group.replicas if group.replicas <= profile.domain_nodes else 0)
    return Domains(profile.config.get("nvlink.label"), group, size)


def split(domains: Domains) -> list[PodGroup]:
    """One group for each segment. Pods beyond the last whole one, such as judges, make a smaller group."""
    group, size = domains.group, domains.size
    if size in (0, group.replicas):
        return [group._replace(bound=size)]
    counts = [min(size, group.replicas - start) for start in range(0, group.replicas, size)]
    return [
        group._replace(name=f"{group.name}-segment-{index}", replicas=count, bound=count)
        for index, count in enumerate(counts)
    ]


def replacing(unit: Unit, domains: Domains, groups: list[PodGroup]) -> Unit:
    return unit._replace(
        groups=tuple(new for old in unit.groups for new in (groups if old is domains.group else [old]))
    )


def annotated(group: PodGroup, annotations: dict[str, str]) -> PodGroup:
    return group._replace(template=merged(group.template, patch(metadata={"annotations": annotations})))
