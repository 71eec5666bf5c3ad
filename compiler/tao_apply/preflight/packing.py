"""Places pods on nodes, one node at a time. A sum over nodes says nothing of whether a pod fits one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tao_apply.pod_sets import PodSet
from tao_apply.quantities import Amounts, asked, gpus_in, shown
from tao_apply.resources import Resource, dig

_PODSET = "kueue.x-k8s.io/podset"


class Demand(NamedTuple):
    pods: PodSet
    nodes: Sequence[Resource]  # those that its selectors and tolerations allow


def domain_of(pods: PodSet) -> tuple[str | None, int]:
    """The node label whose value some pods must share, and how many pods each time."""
    if label := pods.mark(f"{_PODSET}-slice-required-topology"):
        size = pods.mark(f"{_PODSET}-slice-size") or ""
        return label, int(size) if size.isdecimal() and int(size) else pods.size
    terms = dig(pods.spec, "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution") or [{}]
    marks = ("kai.scheduler/topology-required-placement", f"{_PODSET}-required-topology")
    return next(filter(None, map(pods.mark, marks)), terms[0].get("topologyKey")), pods.size


def _room(free: Amounts, need: Amounts) -> int:
    return max(min(free[name] // value for name, value in need.items()), 0)


def _place(demand: Demand, free: Mapping[str, Amounts]) -> str | None:
    """Takes the pods' share from `free`, or says why they do not fit."""
    pods, need = demand.pods, asked(demand.pods.spec)
    label, size = domain_of(pods)
    domains: dict[str, Counter[str]] = defaultdict(Counter)
    for node in demand.nodes:
        if (label is None or label in node.labels) and (room := _room(free[node.name], need)):
            domains[node.labels[label] if label else ""][node.name] = room
    fitting, placed = sum(rooms.total() for rooms in domains.values()), 0
    for rooms in sorted(domains.values(), key=Counter.total):  # the tightest first, to keep large ones whole
        while placed < pods.size and rooms.total() >= (count := min(size, pods.size - placed)):
            placed += count
            for name, room in rooms.items():
                taken = min(room, count)
                rooms[name], count = room - taken, count - taken
                free[name].subtract({resource: value * taken for resource, value in need.items()})
                if not count:
                    break
    if placed == pods.size:
        return None
    wanted = ", ".join(shown(name, value) for name, value in sorted(need.items()) if name != "pods")
    start = f"{pods} needs {pods.size} pod{'s' * (pods.size > 1)}{f' of {wanted}' if wanted else ''}"
    if label and not any(label in node.labels for node in demand.nodes):
        return f"{start} that share a value of {label}, and none of its nodes has that label"
    if label and fitting >= pods.size:
        return f"{start}, {size} to a value of {label}, and the domains take only {placed}"
    best = {name: max((free[node.name][name] for node in demand.nodes), default=0) for name in need}
    if not fitting and (short := [name for name in need if best[name] < need[name]]):
        return f"{start}, and no node has more than {', '.join(shown(name, max(best[name], 0)) for name in short)}"
    return f"{start}, and its {len(demand.nodes)} nodes have room for {fitting}"


def shortfalls(demands: Sequence[Demand], free: Mapping[str, Amounts]) -> list[str]:
    """The hardest to place go first."""

    def ease(demand: Demand) -> tuple[int, int, int]:
        return -gpus_in(asked(demand.pods.spec)), len(demand.nodes), -demand.pods.size

    for demand in sorted((one for one in demands if one.pods.size), key=ease):
        if problem := _place(demand, free):
            return [problem]  # what follows would only repeat it
    return []
