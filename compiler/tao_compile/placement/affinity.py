"""Keeps segments within NVLink domains by pod affinity, where no scheduler knows the topology.

The first pod picks the domain and the others follow, so nothing checks that all of them fit there.
The terms make a bad pick as unlikely as affinity can.
"""

from tao_compile import marks
from tao_compile.placement.segments import Domains, replacing, split
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import merged, patch
from tao_compile.values import Json
from tao_compile.well_known import PREFERRED, REQUIRED


def _packed(groups: list[PodGroup], capacity: int) -> list[int]:
    """For each group, the first domain that still has room for it."""
    free: list[int] = []
    chosen = []
    for group in groups:
        index = next((index for index, room in enumerate(free) if room >= group.replicas), len(free))
        if index == len(free):
            free.append(capacity)
        free[index] -= group.replicas
        chosen.append(index)
    return chosen


def _preferred(term: Json) -> Json:
    return {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}


def with_affinity(plan: Plan, unit: Unit, domains: Domains) -> Unit:
    scope_key, scope = ("ray.io/cluster", unit.name) if unit.long_lived else (marks.ID, plan.id)

    def term(labels: Json, *expressions: Json) -> Json:
        selector = {"matchLabels": labels} | ({"matchExpressions": list(expressions)} if expressions else {})
        return {"labelSelector": selector, "topologyKey": domains.label}

    def attracted(group: PodGroup, index: str, apart: bool) -> PodGroup:
        own = term({scope_key: scope, marks.SEGMENT: index})
        affinity = {"podAffinity": _preferred(own)}
        if group.bound:
            # The domain with the fewest pods of other runs is the likeliest to have room.
            others = term({marks.MANAGED_BY: "tao-compile"}, {"key": scope_key, "operator": "NotIn", "values": [scope]})
            affinity = {
                "podAffinity": {REQUIRED: [own]},
                "podAntiAffinity": _preferred(others | {"namespaceSelector": {}}),
            }
        if apart:
            elsewhere = {"key": marks.SEGMENT, "operator": "NotIn", "values": [index]}
            affinity["podAntiAffinity"][REQUIRED] = [
                term({scope_key: scope}, {"key": marks.SEGMENT, "operator": "Exists"}, elsewhere)
            ]
        placed = patch(metadata={"labels": {marks.SEGMENT: index}}, affinity=affinity)
        return group._replace(template=merged(group.template, placed))

    groups = split(domains)
    # Left to themselves, the segments of a run that outgrows one domain could all start there, and none complete.
    # So those that fill a domain go together, and keep away from the rest.
    indexes = _packed(groups, plan.inputs.hardware.domain_nodes)
    apart = max(indexes) > 0
    indexes = indexes if apart else list(range(len(groups)))
    return replacing(
        unit, domains, [attracted(group, str(index), apart) for group, index in zip(groups, indexes, strict=True)]
    )
