"""The RFC 6902 patch between two objects. A merge patch would replace whole lists inside a RayJob."""

from collections.abc import Iterator
from typing import Any

from tao_compile.values import Json

_IDENTITIES = ("groupName", "mountPath", "name")


def _identity(item: Any) -> tuple[str, Any] | None:
    return next(((key, item[key]) for key in _IDENTITIES if key in item), None) if type(item) is dict else None


def json_patch(old: Any, new: Any, path: str = "") -> Iterator[Json]:
    if type(old) is dict and type(new) is dict:
        for key in sorted(old.keys() | new.keys()):
            below = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
            if key not in new:
                yield {"op": "remove", "path": below}
            elif key not in old:
                yield {"op": "add", "path": below, "value": new[key]}
            else:
                yield from json_patch(old[key], new[key], below)
    elif type(old) is list and type(new) is list:
        yield from _list_patch(old, new, path)
    elif old != new or type(old) is not type(new):
        yield {"op": "replace", "path": path, "value": new}


def _list_patch(old: list[Any], new: list[Any], path: str) -> Iterator[Json]:
    if old == new:
        return
    from difflib import SequenceMatcher

    # Items are paired by name, so that one new variable is one operation.
    old_keys, new_keys = ([repr(_identity(item) or item) for item in items] for items in (old, new))
    for action, old_start, old_end, start, end in SequenceMatcher(
        None, old_keys, new_keys, autojunk=False
    ).get_opcodes():
        paired = min(old_end - old_start, end - start) if action == "equal" or path.endswith("Specs") else 0
        for offset in range(paired):
            before, below = old[old_start + offset], f"{path}/{start + offset}"
            changes = list(json_patch(before, new[start + offset], below))
            if changes and (identity := _identity(before)) and identity[0] == "groupName":
                yield {"op": "test", "path": f"{below}/groupName", "value": identity[1]}
            yield from changes
        for _ in range(old_start + paired, old_end):
            yield {"op": "remove", "path": f"{path}/{start + paired}"}
        for index in range(start + paired, end):
            yield {"op": "add", "path": f"{path}/{index}", "value": new[index]}
