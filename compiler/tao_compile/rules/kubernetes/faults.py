"""What the rules about pods share: a fault within a template, and the walk over a plan's templates."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tao_compile.diagnostics import Severity
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import pod_span
from tao_compile.values import Json, KeyPath

MAIN: KeyPath = ("spec", "containers", 0)


class Fault(NamedTuple):
    """Its message names no group, so that pods which share an anchor give one diagnostic."""

    path: KeyPath
    message: str
    fix: str
    others: tuple[KeyPath, ...] = ()
    of_key: bool = False
    severity: Severity = "error"


Faults = Iterator[Fault]


def pod_kinds(plan: Plan) -> list[tuple[Unit, PodGroup]]:
    """One group for each template that was written or generated: its segments have the same faults."""
    kinds = []
    for unit in plan.units:
        last = None
        for group in unit.groups:
            if (kind := (group.origin, group.role, group.gpus)) != last:
                kinds.append((unit, group))
            last = kind
    return kinds


def located(plan: Plan, group: PodGroup, faults: Iterable[Fault]) -> Findings:
    for path, message, fix, others, of_key, severity in faults:
        places = (pod_span(plan, group, path, of_key=of_key), *(pod_span(plan, group, other) for other in others))
        yield Finding(message, fix, tuple(dict.fromkeys(places)), severity)


def in_pods(plan: Plan, check: Callable[[Unit, PodGroup], Iterable[Fault]]) -> Findings:
    for unit, group in pod_kinds(plan):
        yield from located(plan, group, check(unit, group))


def containers(group: PodGroup) -> list[tuple[KeyPath, Json]]:
    spec = group.template["spec"]
    return [
        (("spec", field, index), container)
        for field in ("containers", "initContainers")
        if field in spec
        for index, container in enumerate(spec[field])
    ]


def variable(group: PodGroup, name: str) -> tuple[KeyPath, Json] | None:
    """One of the main container's `env` entries, and its path."""
    for index, entry in enumerate(group.main.get("env", ())):
        if entry["name"] == name:
            return (*MAIN, "env", index), entry
    return None


def metadata(group: PodGroup, field: str) -> dict[str, str]:
    """A template's `labels` or `annotations`."""
    found: dict[str, str] = group.template.get("metadata", {}).get(field, {})
    return found
