"""A compiled run in a form where two that mean the same are equal, and what differs between two."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from tao_compile.objects import build_objects
from tao_compile.plan import Plan
from tao_compile.values import ABSENT, Json, KeyPath, dig, present, put
from tao_compile.well_known import KAI_TOPOLOGY, OWN_COMMAND

REQUIRED_DOMAIN = f"{KAI_TOPOLOGY}-required-placement"
_TOPOLOGY = (KAI_TOPOLOGY, REQUIRED_DOMAIN)
_DEFAULTS = {"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", OWN_COMMAND: "false"}
_NAMED_LISTS = ("env", "volumes", "containers", "resourceClaims", "claims")
LIST_KEYS = dict.fromkeys(_NAMED_LISTS, "name") | {"volumeMounts": "mountPath", "ports": "containerPort"}
_COUNTS = ("groupName", "replicas", "minReplicas", "maxReplicas", "numOfHosts")


class Difference(NamedTuple):
    path: KeyPath
    old: Any  # ABSENT where there is none
    new: Any


def _canonical(node: Any, field: str = "") -> Any:
    if type(node) is list:
        key = LIST_KEYS.get(field)
        items = [_canonical(item) for item in node]
        named = {item[key]: item for item in items if type(item) is dict and key in item}
        return named if len(named) == len(items) else sorted(items, key=json.dumps) if field == "tolerations" else items
    if type(node) is not dict:
        return node
    if field in ("limits", "requests"):
        return {key: str(value) for key, value in node.items()}
    fields = {key: _canonical(value, key) for key, value in node.items() if value != _DEFAULTS.get(key, ABSENT)}
    return {key: value for key, value in fields.items() if value not in ({}, []) or key == "emptyDir"}


def _pod(group: Json, owner: Json) -> Json:
    template = group["template"]
    annotations = dig(template, "metadata.annotations", {})
    if dig(owner, ("metadata", "annotations", OWN_COMMAND)) == "true":  # KubeRay hands it down
        annotations = annotations | {OWN_COMMAND: "true"}
    if group.get("replicas", 1) == 1:  # one pod is always in one domain
        annotations = {key: value for key, value in annotations.items() if key not in _TOPOLOGY}
    template = put(template, "metadata.annotations", annotations)
    rest = {key: value for key, value in group.items() if key not in (*_COUNTS, "template")}
    found: Json = _canonical(rest | {"pod": template})
    return found


def _workers(groups: list[Json], owner: Json) -> Json:
    """Groups of equal pods are one: they only matter where they are segments."""
    pods = [_pod(group, owner) for group in groups]
    is_fixed = all(
        group.get("numOfHosts", 1) == 1 and len({group.get(key) for key in _COUNTS[1:4]} - {None}) == 1
        for group in groups
    )
    if not is_fixed or any(pod != pods[0] for pod in pods):
        counts = [{key: group[key] for key in _COUNTS[1:] if key in group} for group in groups]
        return {
            f"group {group['groupName']}": pod | count for group, pod, count in zip(groups, pods, counts, strict=True)
        }
    sizes = [group.get("replicas", group.get("minReplicas", 0)) for group in groups]
    bound = pods and dig(pods[0], ("pod", "metadata", "annotations", REQUIRED_DOMAIN))
    return {"workers": pods[0] | present(count=sum(sizes), segments=sizes if bound else None)} if pods else {}


def _object(made: Json) -> Json:
    path = "spec" if made["kind"] == "RayCluster" else "spec.rayClusterSpec"
    cluster = dict(dig(made, path, {})) if made["kind"].startswith("Ray") else {}
    pods: Json = {}
    if "headGroupSpec" in cluster:
        pods = {"head": _pod(cluster.pop("headGroupSpec"), made), **_workers(cluster.pop("workerGroupSpecs", []), made)}
        made = put(made, path, cluster)
    for mark in ("digest", "record"):  # these follow from the rest
        made = put(made, ("metadata", "annotations", f"tao-compile/{mark}"), ABSENT)
    found: Json = _canonical(made) | pods
    return found


def view_of(plan: Plan) -> Json:
    built = build_objects(plan)
    objects = json.loads(json.dumps(built.objects).replace(built.digest, "<digest>"))
    return {key: _object(made) for key, made in objects.items()}


def differences(old: Any, new: Any, path: KeyPath = ()) -> Iterator[Difference]:
    if type(old) is type(new) is dict:
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif old != new:
        yield Difference(path, old, new)
