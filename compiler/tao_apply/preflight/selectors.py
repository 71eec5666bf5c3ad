"""Label selectors, node affinity and taints, as Kubernetes reads them."""

from collections.abc import Mapping

from tao_apply.resources import Json, Resource, dig


def _holds(term: Json, labels: Mapping[str, str]) -> bool:
    value, values, operator = labels.get(term["key"]), term.get("values") or (), term["operator"]
    if operator in ("Gt", "Lt"):
        if not (value and values and value.isdecimal() and values[0].isdecimal()):
            return False
        return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
    return (value in values if operator.endswith("In") else value is not None) != ("Not" in operator)


def selects(selector: Json, labels: Mapping[str, str]) -> bool:
    exact = dig(selector, "matchLabels", {}).items() <= labels.items()
    return exact and all(_holds(term, labels) for term in selector.get("matchExpressions") or ())


def attracts(node: Resource, spec: Json) -> bool:
    terms = dig(spec, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
    name = {"metadata.name": node.name}
    return (
        spec.get("nodeName", node.name) == node.name
        and dig(spec, "nodeSelector", {}).items() <= node.labels.items()
        and any(
            selects(term, node.labels) and all(_holds(field, name) for field in term.get("matchFields") or ())
            for term in terms or [{}]
        )
    )


def repelling(node: Resource, tolerations: list[Json]) -> list[str]:
    """The keys of the taints that keep such a pod off the node."""
    return [
        taint["key"]
        for taint in node.at("spec.taints", ())
        if taint["effect"] != "PreferNoSchedule"
        and not any(
            one.get("key", "") in ("", taint["key"])
            and one.get("effect", "") in ("", taint["effect"])
            and (one.get("operator") == "Exists" or one.get("value", "") == taint.get("value", ""))
            for one in tolerations
        )
    ]
