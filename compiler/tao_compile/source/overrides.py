"""Hydra overrides (`a.b=1`, `+a=1`, `++a=1`, `~a`), applied in struct mode."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from tao_compile.diagnostics import Refusal, Span, refuse
from tao_compile.diagnostics.hints import nearest
from tao_compile.source.config import Config, Layer, spelled
from tao_compile.source.interpolate import Resolver
from tao_compile.values import ABSENT, MISSING, Deferred, KeyPath, dig, dotted, key_path, put, slot

Action = Literal["", "+", "++", "~"]
_KEY = r"(\+\+|\+|~|)([A-Za-z_]\w*(?:\.\w+)*)"
# Hydra takes as long to import as all the rest. For a single word its grammar is OmegaConf's, which is loaded anyway.
_ONE_WORD = re.compile(_KEY + r"(?:=([\w./:-]+))?", re.ASCII)
KEY_PREFIX = re.compile(_KEY + "=", re.ASCII)


class Override(NamedTuple):
    action: Action
    path: KeyPath
    value: Any
    at: Span
    text: str | None = None  # the value as typed


def parse_override(text: str, at: Span) -> Override:
    parsed = _parse(text)
    if isinstance(parsed, str):
        fix = "Write `key=value`, `+key=value` or `~key`. Quote a value that holds `,`, `=` or brackets: `key='a,b'`."
        raise refuse("override-syntax", at, f"this is not a valid override: {parsed}", fix)
    return Override(*parsed, at, text.partition("=")[2])


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[Action, KeyPath, Any] | str:
    match = _ONE_WORD.fullmatch(text)
    if not match or (match[3] is None and match[1] != "~") or len(text) > 200:
        return parse_with_hydra(text)
    from omegaconf.grammar_parser import parse
    from omegaconf.grammar_visitor import GrammarVisitor

    visitor: Any = GrammarVisitor
    value = match[3] and visitor(None, None, None).visit(parse(match[3], "singleElement", "VALUE_MODE"))
    action: Any = match[1]
    return action, key_path(match[2]), value


def parse_with_hydra(text: str) -> tuple[Action, KeyPath, Any] | str:
    """The action, key and value, or what is wrong."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        parsed = OverridesParser.create().parse_overrides([text])[0]
    except (HydraException, RecursionError, ValueError):
        return "Hydra's grammar does not accept it"
    if parsed.is_sweep_override():
        return "it is a sweep; use `matrix` in tao.yaml for that"
    if parsed.package is not None or not key_path(parsed.key_or_group):
        return "it names a config group, and there are none"
    action: Action = "~" if parsed.is_delete() else "+" if parsed.is_add() else "++" if parsed.is_force_add() else ""
    value = parsed.value()
    if not isinstance(value, str | int | float | list | dict | None):
        return "its value is not plain data"
    return action, key_path(parsed.key_or_group), value


def apply_override(config: Config, override: Override, *, edit: bool = True) -> Config:
    action, path, value, at, text = override
    name = dotted(path)
    current = dig(config.data, path, ABSENT)
    if action in ("+", "~") and type(current) is str and "${" in current:
        current = Resolver(config, "").value(name)
    is_set = current is not ABSENT and current is not None and current != MISSING
    if action == "~":
        if not is_set:
            state = "does not exist" if current is ABSENT else f"is {spelled(current)}"
            raise refuse("override-key", at, f"cannot delete `{name}`: it {state}", "Remove this override.")
        if value is not None and value != current and Deferred not in (type(value), type(current)):
            raise refuse("override-key", at, f"cannot delete `{name}`: it has another value", f"Write `~{name}`.")
        return Config(
            put(config.data, path, ABSENT), (*config.layers, Layer(put({}, path, None), at, edit)), config.origin
        )
    if action == "+" and is_set and not isinstance(value, dict | list | Deferred):
        there = config.span(path).saying("already set here")
        raise refuse(
            "override-key", at, f"cannot add `{name}`: it is already set", "Drop the `+`, or write `++`.", there
        )
    _check_route(config, override)
    data = put(config.data, path, _merged(current, value, override, path))
    return Config(data, (*config.layers, Layer(put({}, path, value), at, edit, text)), config.origin)


def _check_route(config: Config, override: Override) -> None:
    node: Any = config.data
    for depth, part in enumerate(override.path):
        if type(node) is Deferred:
            return
        if (found := slot(node, part)) is ABSENT:
            if type(node) is list:
                message = f"`{dotted(override.path[:depth])}` is a list of {len(node)}, with no item `{part}`"
                raise refuse("override-key", override.at, message, "Give an index from 0, or set the whole list.")
            if not override.action:
                raise _no_such_key(override, override.path[: depth + 1], node)
            return
        node = node[found]


def _merged(old: Any, new: Any, override: Override, path: KeyPath) -> Any:
    if {type(old), type(new)} == {dict, list}:
        message = f"`{dotted(path)}` cannot change between a map and a list"
        raise refuse("override-key", override.at, message, f"Delete it first, with `~{dotted(path)}`.")
    if type(old) is not dict or type(new) is not dict:
        return new
    for key in new:
        if key not in old and not override.action:
            raise _no_such_key(override, (*path, key), old)
    return old | {key: _merged(old.get(key), value, override, (*path, key)) for key, value in new.items()}


def _no_such_key(override: Override, path: KeyPath, siblings: Any) -> Refusal:
    close = nearest(path[-1], siblings if type(siblings) is dict else ())
    hint = f"Did you mean `{dotted((*path[:-1], close))}`? " if close else ""
    fix = f"{hint}To add a new key, write `+{dotted(override.path)}=...`."
    return refuse("override-key", override.at, f"cannot override `{dotted(path)}`: the recipe has no such key", fix)
