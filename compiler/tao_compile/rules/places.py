"""Traces a part of a finished pod back to where it was written."""

from collections.abc import Iterator
from typing import Any

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import within
from tao_compile.source.config import Config, spelled
from tao_compile.values import ABSENT, Key, KeyPath, dig, key_path, leaves

_IDENTITIES = ("mountPath", "containerPort", "name")
_VARIABLES = (("launch", "secretEnv"), ("networking", "extra_env"), ("launch", "env"))


def _in_list(patch: list[Any], merged: list[Any], index: int, is_main: bool) -> int | None:
    """The patch's item that became `merged[index]`. Among equals, the last of one is the last of the other."""
    item = merged[index]
    identity = next((key for key in _IDENTITIES if type(item) is dict and key in item), None)

    def same(other: Any) -> bool:
        return bool(other == item or (identity and dig(other, (identity,)) == item[identity]))

    matches = [
        position
        for position, other in enumerate(patch)
        if same(other) or (is_main and dig(other, ("name",), "main") == "main")
    ]
    later = sum(map(same, merged[index + 1 :]))
    return matches[-1 - later] if later < len(matches) else None


def _in_patch(patch: Any, template: Any, path: KeyPath) -> KeyPath | None:
    """The same place in a patch, whose lists are matched by content rather than position."""
    found: KeyPath = ()
    for depth, part in enumerate(path):
        parent, template = template, dig(template, (part,), ABSENT)
        if template is ABSENT:
            return None
        if type(patch) is list:
            part = _in_list(patch, parent, int(part), path[depth - 1] == "containers" and str(part) == "0")
        patch = dig(patch, (part,), ABSENT)
        if patch is ABSENT:
            return None
        found = (*found, part)
    return found


def _holders(config: Config, value: Any) -> list[KeyPath]:
    text = spelled(value)
    return [
        path
        for path, held in leaves(config.data)
        if spelled(held) == text or (type(held) is float and config.as_written(path) == text)
    ]


def find_value(config: Config, value: Any, key: Any = None) -> Span | None:
    """Where a config holds this scalar, preferably under this key."""
    paths = _holders(config, value)
    return config.span(next((path for path in paths if path[-1] == key), paths[0])) if paths else None


def _likeness(first: KeyPath, second: KeyPath) -> int:
    """How many keys two paths share at their ends. List positions do not count."""
    ends = ([str(part) for part in reversed(path) if type(part) is not int] for path in (first, second))
    pairs = list(zip(*ends, strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _settings(plan: Plan, role: str) -> Iterator[Config]:
    """What generated pods are made from, in the order in which it wins."""
    infra, hardware = plan.infra, plan.inputs.hardware.config
    keys = {name: section for name, section in infra.data.items() if name not in ("kuberay", "deployments")}
    keys["resources"] = {name: {role: size.get(role)} for name, size in infra.get("resources", {}).items()}
    yield infra.with_data(keys | {"podTemplate": None})
    other = "head" if role == "worker" else "worker"
    yield hardware.with_data({name: held for name, held in hardware.data.items() if name not in (other, "allocatable")})
    if plan.action:
        yield plan.action.request or plan.action.settings


def _made_from(plan: Plan, group: PodGroup, path: KeyPath, of_key: bool) -> Span | None:
    """The setting that holds the same value under the most similar key."""
    value = dig(group.template, path)
    if type(value) in (dict, list):
        spans = (_made_from(plan, group, inner, False) for inner, _ in leaves(value, path))
        return next(filter(None, spans), None)
    if value is None:
        return None
    if path[-3:-2] == ("env",):
        name = dig(group.template, (*path[:-1], "name"))
        for section in _VARIABLES:
            if plan.infra.get((*section, name)) is not None:
                return plan.infra.span((*section, name), of_key=path[-1] == "name")
        path = (name,)
    value = value.replace("$$", "$") if type(value) is str else value
    found = [(config, held) for config in _settings(plan, group.role) for held in _holders(config, value)]
    if not found:
        return None
    config, best = max(found, key=lambda holder: _likeness(holder[1], path))
    return config.span(best, of_key=of_key and best[-1] == path[-1])


def pod_span(plan: Plan, group: PodGroup, key: Key = (), *, of_key: bool = False) -> Span:
    """The place of `group.template[key]`: in `podTemplate`, an inline spec, another infra key or the profile."""
    path, infra = key_path(key), plan.infra
    while path and dig(group.template, path) is None:
        path, of_key = path[:-1], True
    if path and group.role != "service" and (patched := _in_patch(infra.get("podTemplate"), group.template, path)):
        return infra.span(("podTemplate", *patched), of_key=of_key)
    value = dig(group.template, path)
    if group.origin:
        written = dig(infra.data, (*group.origin, *path))
        if written == value or type(written) in (dict, list):
            return infra.span((*group.origin, *path), of_key=of_key)
    else:
        hardware = plan.inputs.hardware.config
        if path and group.gpus and (patched := _in_patch(hardware.get("network.podTemplate"), group.template, path)):
            return hardware.span(("network", "podTemplate", *patched), of_key=of_key)
    span = _made_from(plan, group, path, of_key) if path else None
    return span or infra.span((*group.origin, *path) if group.origin else "profile")


def place_for(config: Config, key: str) -> Span:
    """The place of a key that should be set. Where it is absent, the caret is on another, so the label says so."""
    span = config.span(key)
    return span if config.get(key) is not None else span.saying(f"no `{key}` here")


def group_span(plan: Plan, group: PodGroup, *key: str) -> Span:
    """The place of one of a Ray group's own fields, such as `replicas`."""
    return plan.infra.span((*group.origin[:-1], *key)) if group.origin else plan.infra.span("profile")


def metadata_span(plan: Plan, unit: Unit, field: str, name: str, *, of_key: bool = False) -> Span | None:
    """Where the user gave a unit one of its `labels` or `annotations`; None if the compiler did."""
    for section in ((*unit.origin, field), (field,)):
        if name in map(str, plan.infra.get(section, ())):
            key = next(key for key in plan.infra.get(section) if str(key) == name)
            return plan.infra.span((*section, key), of_key=of_key)
    return None


def mount_of(group: PodGroup, path: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The main container's mount that holds `path`, and its volume."""
    mounts = [one for one in group.main.get("volumeMounts", ()) if within(path, one["mountPath"])]
    if not mounts:
        return None
    deepest = max(mounts, key=lambda one: len(one["mountPath"]))
    volumes = group.template["spec"].get("volumes", ())
    return deepest, next((volume for volume in volumes if volume["name"] == deepest["name"]), {})
