"""What the API server requires of a Deployment, and of the Service that is made for it."""

from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import Fault, Faults, containers, located, metadata
from tao_compile.rules.kubernetes.forms import WHOLE, Form, Shape, between, faults_in, forbids, one_of
from tao_compile.rules.kubernetes.selector_fields import LABEL_SELECTOR, satisfies
from tao_compile.values import Json, KeyPath

_PROGRESS_SECONDS = 600


def _count(value: str | int) -> int:
    """A number of pods or a percentage; -1 for what is neither."""
    if type(value) is not str:
        return int(value)
    return (
        int(value[:-1]) if value.endswith("%") and value.isascii() and value[:-1].isdecimal() and len(value) < 9 else -1
    )


def _is_step(value: str | int) -> bool:
    return 0 <= _count(value) < 2**31


def _rolls(update: Json, path: KeyPath) -> Faults:
    unavailable, surge = update.get("maxUnavailable", "25%"), update.get("maxSurge", "25%")
    if not (_is_step(unavailable) and _is_step(surge)):
        return
    if _count(unavailable) == _count(surge) == 0:
        yield Fault((*path, "maxUnavailable"), "with no surge and no pod down, nothing can roll", "Set one to 1.")
    elif type(unavailable) is str and _count(unavailable) > 100:
        yield Fault((*path, "maxUnavailable"), "`maxUnavailable` is at most 100%", "Lower it.")


def _progresses(spec: Json, path: KeyPath) -> Faults:
    if spec.get("progressDeadlineSeconds", _PROGRESS_SECONDS) <= spec.get("minReadySeconds", 0):
        key = "progressDeadlineSeconds" if "progressDeadlineSeconds" in spec else "minReadySeconds"
        message = "`progressDeadlineSeconds` (600 unless set) must be above `minReadySeconds`"
        yield Fault((key,), message, "Raise the deadline.")


_STEP = Form(_is_step, "a number of pods, or a percentage such as `25%`")
_DEPLOYMENT: Shape = {
    **dict.fromkeys(("replicas", "minReadySeconds", "revisionHistoryLimit"), between(0)),
    "selector": LABEL_SELECTOR,
    "strategy": {
        "type": one_of("RollingUpdate", "Recreate"),
        "rollingUpdate": {"maxSurge": _STEP, "maxUnavailable": _STEP, WHOLE: [_rolls]},
        WHOLE: [forbids("rollingUpdate", lambda strategy: strategy.get("type") == "Recreate", "excludes `Recreate`")],
    },
    WHOLE: [_progresses],
}


def _selects(unit: Unit, labels: dict[str, str]) -> Faults:
    selector = unit.settings["selector"]
    if not any(selector.values()):
        yield Fault(("selector",), "the selector is empty", "Give `matchLabels` the labels of the template.")
    for key, value in selector.get("matchLabels", {}).items():
        if labels.get(key) != value:
            message = f"the template's labels do not match the selector's `{key}`"
            yield Fault(("selector", "matchLabels", key), message, f"Label the template `{key}: {value}`.")
    for index, requirement in enumerate(selector.get("matchExpressions", ())):
        if not satisfies(labels, requirement):
            message = f"the template's labels do not match the selector's `{requirement['key']}`"
            yield Fault(("selector", "matchExpressions", index, "key"), message, "Make them agree.")


def _service_ports(group: PodGroup) -> Faults:
    """A Pod may use one port name in two containers, but its Service may not."""
    first: dict[str, tuple[KeyPath, int]] = {}
    for path, container in containers(group):
        for index, port in enumerate(container.get("ports", ()) if path[1] == "containers" else ()):
            at = (*path, "ports", index, "name")
            other, number = first.setdefault(port.get("name", ""), (at, port["containerPort"]))
            if port.get("name") and other[:3] != path and number != port["containerPort"]:
                yield Fault(at, "two of the Service's ports would have this name", "Rename one.", (other,))


def invalid_deployment(plan: Plan) -> Findings:
    """A Deployment's selector must match its own pods, its rollout be possible, and its ports' names differ."""
    for unit in plan.units:
        if unit.kind == "Deployment":
            (group,) = unit.groups
            faults = faults_in(dict(unit.settings), _DEPLOYMENT) or _selects(unit, metadata(group, "labels"))
            for fault in faults:
                at = plan.infra.span((*unit.origin, "spec", *fault.path), of_key=fault.of_key)
                yield Finding(fault.message, fault.fix, (at,))
            yield from located(plan, group, _service_ports(group))


RULES = (invalid_deployment,)
