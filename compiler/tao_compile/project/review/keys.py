"""The keys and lines in which two mounted files differ."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from tao_compile.values import ABSENT, Json, KeyPath, dotted

_NEXT_KEY = re.compile(r"\n(?=[^\s-])")
_OPENS_MAP = re.compile(r"([A-Za-z_][\w-]*):\n  ")


class Change(NamedTuple):
    section: str  # run, recipe, infra, profile, project or script
    key: str
    old: str | None  # as JSON; None where the key is absent
    new: str | None


def _spelled(value: Any) -> str | None:
    return None if value is ABSENT else json.dumps(value, ensure_ascii=False, default=str)


def changed_values(section: str, old: Any, new: Any, path: KeyPath = ()) -> Iterator[Change]:
    if dict in (type(old), type(new)) and all(type(one) is dict or one is ABSENT for one in (old, new)):
        before: Json = {} if old is ABSENT else old
        after: Json = {} if new is ABSENT else new
        for key in before | after:
            yield from changed_values(section, before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
        if before or after or old == new:
            return
    if type(old) is type(new) is list and len(old) == len(new) and dict in map(type, old):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changed_values(section, *pair, path=(*path, index))
    elif _spelled(old) != _spelled(new):
        yield Change(section, dotted(path), _spelled(old), _spelled(new))


def load_yaml(text: str) -> Any:
    return yaml.load(text, yaml.CSafeLoader) or {}


def _maps(parts: list[str]) -> dict[str, str]:
    return {match[1]: part for part in parts if (match := _OPENS_MAP.match(part))}


@lru_cache(maxsize=1024)
def _changed_yaml(old: str, new: str, path: KeyPath) -> tuple[Change, ...]:
    """Parsing whole recipes would take most of the time. Ours are canonical, so equal text is set aside first."""
    before, after = _NEXT_KEY.split(old.removesuffix("\n")), _NEXT_KEY.split(new.removesuffix("\n"))
    changes: list[Change] = []
    if not any(part.startswith("? ") for part in (*before, *after)):  # a very long key takes two lines
        same = set(before) & set(after)
        before, after = ([part for part in parts if part not in same] for parts in (before, after))
        old_maps, new_maps = _maps(before), _maps(after)
        for key in (key for key in old_maps if key in new_maps):
            before.remove(old_maps[key])
            after.remove(new_maps[key])
            bodies = (maps[key].replace("\n  ", "\n").partition("\n")[2] + "\n" for maps in (old_maps, new_maps))
            changes += _changed_yaml(*bodies, (*path, key))
    if before or after:
        old_rest, new_rest = (load_yaml("\n".join(parts) + "\n") for parts in (before, after))
        changes += changed_values("recipe", old_rest, new_rest, path)
    return tuple(changes)


def changed_recipe(name: str, old: str, new: str) -> list[Change]:
    try:
        if name.endswith(".toml"):
            return list(changed_values("recipe", tomllib.loads(old), tomllib.loads(new)))
        if all(text.startswith("{") for text in (old, new)):
            return list(changed_values("recipe", json.loads(old), json.loads(new)))
        return list(_changed_yaml(old, new, ()))
    except (yaml.YAMLError, ValueError):  # what was committed may have been edited, or be in another format
        return changed_lines(name, old, new)


@lru_cache(maxsize=64)
def _changed_lines(name: str, old: str, new: str) -> tuple[Change, ...]:
    from difflib import SequenceMatcher

    before, after = ([line.strip() for line in text.splitlines()] for text in (old, new))
    return tuple(
        Change("script", name, *(_spelled("\n".join(lines) or ABSENT) for lines in (before[a:b], after[c:d])))
        for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if kind != "equal"
    )


def changed_lines(name: str, old: str, new: str) -> list[Change]:
    return [] if old == new else list(_changed_lines(name, old, new))
