"""Limits on size. Only finished objects can be measured: these rules find nothing until they are given them."""

import json
from collections.abc import Iterable
from typing import Any

from tao_compile.diagnostics import Span
from tao_compile.model.nodes import SEGMENT
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.values import Json, KeyPath, dig, leaves

SMALLEST_LIMIT = 128 * 1024  # of one argument or variable, in Linux, with its terminator
_CLIENT_SIDE, _CONFIG_MAP, _ETCD = 256 * 1024, 1024 * 1024, 1500 * 1024
_MANY_GROUPS, _SEGMENT = 20, "kuberay.training.segmentSize"
_MOVE = "Keep long text and data in a file on a volume, and name its path."


def _size(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace"))


def _largest(plan: Plan) -> Span:
    """The setting that takes the most room: down from the top, for as long as one part is most of its parent."""
    config = max((plan.inputs.recipe, plan.infra), key=lambda one: len(repr(one.data)))
    if plan.action and len(repr(config.data)) < SMALLEST_LIMIT // 2 and plan.action.execution.get("supporting_files"):
        return plan.action.execution.span("supporting_files")
    path: KeyPath = ()
    data: Any = config.data
    while type(data) in (dict, list) and data:
        key = max(data if type(data) is dict else range(len(data)), key=lambda key: len(repr(data[key])))
        if path and 2 * len(repr(data[key])) < len(repr(data)):
            break
        path, data = (*path, key), data[key]
    return config.span(path, of_key=True).saying("the largest setting")


def _cause(plan: Plan, made: Json) -> tuple[str, Span]:
    """The fix, and where to make it."""
    groups = dig(made, "spec.rayClusterSpec.workerGroupSpecs") or dig(made, "spec.workerGroupSpecs", ())
    if len(groups) < _MANY_GROUPS:
        return _MOVE, _largest(plan)
    config, key = (plan.infra, _SEGMENT) if plan.infra.get(_SEGMENT) else (plan.recipe, SEGMENT)
    fix = f"Use larger segments: each of these {len(groups)} repeats the pod template."
    return fix, config.span(key)


def _excess(made: Json) -> str | None:
    if made["kind"] == "ConfigMap":
        size = sum(len(text.encode(errors="replace")) for text in made.get("data", {}).values())
        size += sum(len(encoded) * 3 // 4 for encoded in made.get("binaryData", {}).values())
        if size > _CONFIG_MAP:
            return f"the recipe and scripts take {size >> 10} KiB, but a ConfigMap holds {_CONFIG_MAP >> 10}"
    if (size := _size(made)) > _ETCD:
        return f"the {made['kind']} takes {size >> 10} KiB, but etcd stores at most 1.5 MiB with the server's additions"
    return None


def object_too_large(plan: Plan, objects: Iterable[Json] = ()) -> Findings:
    """A ConfigMap holds 1 MiB, and etcd refuses any object past 1.5 MiB, although a dry run passes it."""
    for made in objects:
        if message := _excess(made):
            fix, at = _cause(plan, made)
            yield Finding(message, fix, (at,))
            return


def needs_server_side_apply(plan: Plan, objects: Iterable[Json] = ()) -> Findings:
    """A client-side apply copies each object into an annotation, which holds 256 KiB.

    That is the default of `kubectl apply` and Argo CD. Flux and `tao-apply` apply server-side. Helm keeps a release,
    compressed, in a Secret of 1 MiB.
    """
    for made in objects:
        if (size := _size(made)) > _CLIENT_SIDE - 1024 and not _excess(made):
            message = f"the {made['kind']} takes {size >> 10} KiB, and a client-side apply fails past 256"
            smaller, at = _cause(plan, made)
            fix = f"Apply with `--server-side`, or Argo CD's `ServerSideApply=true`. Or: {smaller.lower()}"
            yield Finding(message, fix, (at,), "warning")


def argument_too_long(plan: Plan, objects: Iterable[Json] = ()) -> Findings:
    """Linux starts no program with an argument or a variable past 128 KiB, although the API server accepts one.

    A job on a long-lived cluster carries its recipe and scripts in its command, which Ray runs as one argument.
    """
    for made in objects:
        if (size := len(dig(made, "spec.entrypoint", "").encode(errors="replace"))) >= SMALLEST_LIMIT:
            message = f"the job's command, which carries its recipe and scripts, takes {size >> 10} KiB of at most 128"
            yield Finding(message, f"{_MOVE} A RayJob with its own cluster has room for 1 MiB.", (_largest(plan),))
            return
        for path, value in leaves(made.get("spec", {})):
            is_passed = type(value) is str and {"command", "args", "env"} & {*path[-3:]}
            if is_passed and (size := len(value.replace("$$", "$").encode(errors="replace"))) >= SMALLEST_LIMIT:
                message = f"an argument or a variable takes {size >> 10} KiB, but Linux passes at most 128"
                yield Finding(message, _MOVE, (_largest(plan),))
                return


RULES = (object_too_large, needs_server_side_apply, argument_too_long)
