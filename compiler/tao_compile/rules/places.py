"""Traces a part of a finished pod back to where it was written."""

from typing import Any

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan, PodGroup
from tao_compile.source.config import Config
from tao_compile.values import ABSENT, Key, KeyPath, dig, key_path, leaves


def _in_patch(patch: Any, template: Any, path: KeyPath) -> KeyPath | None:
    """The same place in a patch, whose lists are matched by content rather than position."""
    found: KeyPath = ()
    for depth, part in enumerate(path):
        template = dig(template, (part,))
        if type(patch) is list:
            identity = next((key for key in ("mountPath", "name") if type(template) is dict and key in template), None)
            is_main = path[depth - 1] == "containers" and str(part) == "0"
            matches = (
                index
                for index, item in enumerate(patch)
                if item == template
                or (identity and dig(item, (identity,)) == template[identity])
                or (is_main and dig(item, ("name",), "main") == "main")
            )
            part = next(matches, None)
        patch = dig(patch, (part,), ABSENT)
        if patch is ABSENT:
            return None
        found = (*found, part)
    return found


def find_value(config: Config, value: Any, key: Any = None) -> Span | None:
    """Where a config holds this scalar, preferably under this key."""
    paths = [path for path, held in leaves(config.data) if held == value or str(held) == value]
    return config.span(next((path for path in paths if path[-1] == key), paths[0])) if paths else None


def pod_span(plan: Plan, group: PodGroup, key: Key = (), *, of_key: bool = False) -> Span:
    """The place of `group.template[key]`: in `podTemplate`, an inline spec, another infra key or the profile."""
    path, infra = key_path(key), plan.infra
    value = dig(group.template, path)
    if path and group.role != "service" and (patched := _in_patch(infra.get("podTemplate"), group.template, path)):
        return infra.span(("podTemplate", *patched), of_key=of_key)
    if group.origin and dig(infra.data, (*group.origin, *path)) == value:
        return infra.span((*group.origin, *path), of_key=of_key)
    if type(value) is str:
        keys = infra.with_data({name: section for name, section in infra.data.items() if name != "kuberay"})
        for config in (keys, plan.inputs.hardware.config):
            if span := find_value(config, value, path[-1]):
                return span
    return infra.span((*group.origin, *path) if group.origin else "profile")


def mount_of(group: PodGroup, path: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The main container's mount that holds `path`, and its volume."""
    mounts = [
        one for one in group.main.get("volumeMounts", ()) if f"{path}/".startswith(one["mountPath"].rstrip("/") + "/")
    ]
    if not mounts:
        return None
    deepest = max(mounts, key=lambda one: len(one["mountPath"]))
    volumes = group.template["spec"].get("volumes", ())
    return deepest, next((volume for volume in volumes if volume["name"] == deepest["name"]), {})
