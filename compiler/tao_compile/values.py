"""Plain nested data, addressed by key path. Nothing here changes its arguments, so subtrees can be shared."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Json = dict[str, Any]
KeyPath = tuple[Any, ...]
Key = str | KeyPath

MISSING = "???"
ABSENT: Any = object()


class Deferred:
    """A value that only the pod can know. `text` is what the pod evaluates."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


@lru_cache(maxsize=4096)
def _split(key: str) -> KeyPath:
    return tuple(part for part in re.split(r"[.\[\]]", key) if part)


def key_path(key: Key) -> KeyPath:
    """`a.b[0].c` as its parts."""
    return _split(key) if isinstance(key, str) else key


def dotted(path: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def slot(container: Any, part: Any) -> Any:
    """The key or index under which `container` holds `part`, or ABSENT."""
    if type(container) is dict:
        return part if part in container else ABSENT
    if type(container) is list and str(part).isdecimal() and len(str(part)) < 9 and int(part) < len(container):
        return int(part)
    return ABSENT


def dig(data: Any, key: Key, default: Any = None) -> Any:
    for part in _split(key) if isinstance(key, str) else key:
        if type(data) is dict:
            data = data.get(part, ABSENT)
            if data is ABSENT:
                return default
        elif (index := slot(data, part)) is not ABSENT:
            data = data[index]
        else:
            return default
    return data


def put(data: Any, key: Key, value: Any) -> Any:
    """A copy of `data` with one value set, or removed if it is ABSENT. Missing parents are made."""
    path = key_path(key)
    if not path:
        return value
    part = path[0]
    copy: Any
    if type(data) is list and (index := slot(data, part)) is not ABSENT:
        copy, part, child = list(data), index, data[index]
    else:
        copy = dict(data) if type(data) is dict else {}
        child = copy.setdefault(part, None)
    copy[part] = put(child, path[1:], value)
    if copy[part] is ABSENT:
        del copy[part]
    return copy


def leaves(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Every scalar, with its path."""
    if type(data) is dict or type(data) is list:
        for key, value in data.items() if type(data) is dict else enumerate(data):
            if type(value) is dict or type(value) is list:
                yield from leaves(value, (*path, key))
            else:
                yield (*path, key), value
    else:
        yield path, data


def overlap(first: KeyPath, second: KeyPath) -> bool:
    """Whether one path is the other, or lies within it."""
    return all(str(a) == str(b) for a, b in zip(first, second, strict=False))


def without_nulls(data: Any) -> Any:
    if type(data) is dict:
        return {key: without_nulls(value) for key, value in data.items() if value is not None}
    return [without_nulls(item) for item in data] if type(data) is list else data


def present(**fields: Any) -> Json:
    """The fields that have something to say: not None, and not an empty text, list or map."""
    return {key: value for key, value in fields.items() if value or value is False or value == 0}
