"""What the API server requires of selectors, affinity terms, tolerations and spread constraints."""

from tao_compile.rules.kubernetes.faults import Fault, Faults
from tao_compile.rules.kubernetes.forms import (
    DNS_LABEL,
    LABEL_KEY,
    LABEL_VALUE,
    SUBDOMAIN,
    WHOLE,
    Shape,
    between,
    check_labels,
    forbids,
    needs,
    one_of,
    optional,
)
from tao_compile.values import Json, KeyPath, dig
from tao_compile.well_known import PREFERRED, REQUIRED

_SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


def satisfies(labels: dict[str, str], requirement: Json) -> bool:
    value, values = labels.get(requirement["key"]), requirement.get("values", ())
    operator: str = requirement["operator"]
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    return (value is None) == (operator == "DoesNotExist")


def _values_suit_operator(requirement: Json, path: KeyPath) -> Faults:
    operator, values = requirement["operator"], requirement.get("values", ())
    if operator in ("In", "NotIn") and not values:
        yield Fault((*path, "operator"), f"`{operator}` needs `values`", "List the values, or use `Exists`.")
    elif operator in ("Exists", "DoesNotExist") and values:
        yield Fault((*path, "operator"), f"`{operator}` takes no `values`", "Remove them, or use `In` or `NotIn`.")
    elif operator in ("Gt", "Lt") and not (len(values) == 1 and values[0].isdecimal()):
        yield Fault((*path, "operator"), f"`{operator}` needs one whole number", 'Write it like `values: ["4"]`.')


def _requirement(*operators: str) -> Shape:
    return {
        "key": LABEL_KEY,
        "operator": one_of(*operators, default=False),
        "values": LABEL_VALUE,
        WHOLE: [_values_suit_operator],
    }


def _one_node(requirement: Json, path: KeyPath) -> Faults:
    if len(requirement.get("values", ())) != 1:
        yield Fault((*path, "values"), "`matchFields` takes one node's name", "Use one term for each node.")


def _label_keys(term: Json, path: KeyPath) -> Faults:
    """The server merges these keys into the selector, so it must have one, and without them."""
    selector = term.get("labelSelector")
    taken = {*dig(selector, "matchLabels", ()), *(one["key"] for one in dig(selector, "matchExpressions", ()))}
    for field in ("matchLabelKeys", "mismatchLabelKeys"):
        keys = term.get(field, ())
        if keys and selector is None:
            yield Fault((*path, field), f"`{field}` needs a `labelSelector`", "Add one.")
        for index, key in enumerate(keys):
            if key in taken:
                yield Fault((*path, field, index), "this key is already selected on", "Name it once.")
            taken.add(key)


def _toleration(toleration: Json, path: KeyPath) -> Faults:
    exists = toleration.get("operator") == "Exists"
    if not toleration.get("key") and not exists:
        yield Fault(path, "a toleration without a `key` needs `operator: Exists`", "Add one of them.")
    if exists and toleration.get("value"):
        yield Fault((*path, "value"), "`operator: Exists` takes no `value`", "Remove it, or use `operator: Equal`.")
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        message = "`tolerationSeconds` needs `effect: NoExecute`"
        yield Fault((*path, "tolerationSeconds"), message, "Remove it, or set that effect.")


LABEL_SELECTOR: Shape = {"matchLabels": {WHOLE: [check_labels]}, "matchExpressions": _requirement(*_SET_OPERATORS)}
_NODE_TERM: Shape = {
    "matchExpressions": _requirement(*_SET_OPERATORS, "Gt", "Lt"),
    "matchFields": {
        "key": one_of("metadata.name", default=False),
        "operator": one_of("In", "NotIn", default=False),
        "values": SUBDOMAIN,
        WHOLE: [_one_node],
    },
}
_POD_TERM: Shape = {
    "labelSelector": LABEL_SELECTOR,
    "namespaceSelector": LABEL_SELECTOR,
    "namespaces": DNS_LABEL,
    "topologyKey": LABEL_KEY,
    "matchLabelKeys": LABEL_KEY,
    "mismatchLabelKeys": LABEL_KEY,
    WHOLE: [_label_keys],
}
_WEIGHT = between(1, 100)
_POD_AFFINITY: Shape = {REQUIRED: _POD_TERM, PREFERRED: {"weight": _WEIGHT, "podAffinityTerm": _POD_TERM}}
AFFINITY: Shape = {
    "nodeAffinity": {
        REQUIRED: {"nodeSelectorTerms": _NODE_TERM, WHOLE: [needs("nodeSelectorTerms")]},
        PREFERRED: {"weight": _WEIGHT, "preference": _NODE_TERM},
    },
    "podAffinity": _POD_AFFINITY,
    "podAntiAffinity": _POD_AFFINITY,
}
TOLERATION: Shape = {
    "key": optional(LABEL_KEY),
    "operator": one_of("Equal", "Exists"),
    "value": LABEL_VALUE,
    "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
    WHOLE: [_toleration],
}
_NODE_POLICY = one_of("Honor", "Ignore", default=False)
SPREAD: Shape = {
    "maxSkew": between(1),
    "minDomains": between(1),
    "whenUnsatisfiable": one_of("DoNotSchedule", "ScheduleAnyway", default=False),
    "nodeAffinityPolicy": _NODE_POLICY,
    "nodeTaintsPolicy": _NODE_POLICY,
    "labelSelector": LABEL_SELECTOR,
    "matchLabelKeys": LABEL_KEY,
    WHOLE: [
        _label_keys,
        forbids("minDomains", lambda spread: spread["whenUnsatisfiable"] != "DoNotSchedule", "needs `DoNotSchedule`"),
    ],
}
