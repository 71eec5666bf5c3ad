"""`kubectl get nodes -o json`, as pools of like nodes."""

import json
from typing import Any, NamedTuple

from tao_compile.diagnostics import Refusal, Span, refuse
from tao_compile.model.profile import GPU_RESOURCE
from tao_compile.model.quantity import amount
from tao_compile.model.schema import Schema, schema
from tao_compile.values import Json, dig
from tao_compile.well_known import GPU_PRODUCT

# Labels that tell GPU pools apart, the most telling first.
POOL_LABELS = (GPU_PRODUCT, "cloud.google.com/gke-accelerator", "node.kubernetes.io/instance-type")
_FIX = "Give it the output of `kubectl get nodes -o json`."


class Node(NamedTuple):
    labels: dict[str, str]
    taints: list[Json]
    allocatable: dict[str, str]
    gpus: int  # installed, so that a node with a failed GPU stays in its pool
    kubelet: str

    @property
    def kind(self) -> dict[str, str]:
        return {label: self.labels[label] for label in POOL_LABELS if label in self.labels}

    def has(self, labels: dict[str, str]) -> bool:
        return labels.items() <= self.labels.items()


def _object(*required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(required)}


def _list_schema() -> Schema:
    text = {"type": "string"}
    amounts = {"type": "object", "additionalProperties": schema("profile").document["$defs"]["quantity"]}
    node = _object(
        "status",
        kind={"const": "Node"},
        metadata=_object(labels={"type": "object", "additionalProperties": text}),
        spec=_object(taints={"type": "array", "items": _object("key", "effect", key=text, value=text, effect=text)}),
        status=_object(allocatable=amounts, capacity=amounts, nodeInfo=_object(kubeletVersion=text)),
    )
    return Schema(_object("items", items={"type": "array", "items": node}))


def _node(item: Json) -> Node:
    allocatable = dig(item, "status.allocatable", {})
    gpus = dig(item, ("status", "capacity", GPU_RESOURCE), allocatable.get(GPU_RESOURCE, 0))
    return Node(
        dig(item, "metadata.labels", {}),
        dig(item, "spec.taints", []),
        allocatable,
        int(amount(gpus)),
        dig(item, "status.nodeInfo.kubeletVersion", ""),
    )


def _parsed(content: bytes, file: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as problem:
        at = Span(file, getattr(problem, "lineno", 1), getattr(problem, "colno", 1))
        raise refuse("invalid-value", at, "this is not JSON", _FIX) from None


def pools_in(content: bytes, file: str, selector: dict[str, str]) -> list[list[Node]]:
    """The pool with the most GPUs comes first."""
    data = _parsed(content, file)
    data = {"items": [data]} if dig(data, "kind") == "Node" else data
    if faults := _list_schema().faults(data, lambda _path, _of_key: Span(file)):
        raise Refusal(faults[0]._replace(fix=_FIX))
    pools: dict[object, list[Node]] = {}
    for node in map(_node, data["items"]):
        if node.has(selector):
            pools.setdefault((node.gpus, *node.kind.items()), []).append(node)
    if not pools:
        message = "no node has these labels" if data["items"] else "there are no nodes here"
        raise refuse("invalid-value", Span(file), message, "Check `--selector`." if data["items"] else _FIX)
    return sorted(pools.values(), key=lambda pool: (-len(pool) * pool[0].gpus, -len(pool), repr(pool[0].kind)))
