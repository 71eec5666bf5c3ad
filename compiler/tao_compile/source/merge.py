"""Merges one config over another, as NeMo-RL does with OmegaConf."""

import re
from typing import Any, NamedTuple

from tao_compile.diagnostics import refuse
from tao_compile.source.config import Config
from tao_compile.values import MISSING, Json, KeyPath, dig, dotted

_REFERENCE = re.compile(r"\$\{([\w.]+)\}")
_NOUNS: dict[type, str] = {dict: "map", list: "list"}


class _Merge(NamedTuple):
    base: Config
    over: Config
    root: Json

    def value(self, old: Any, new: Any, path: KeyPath) -> Any:
        if type(new) is dict and type(old) is str and (reference := _REFERENCE.fullmatch(old)):
            # OmegaConf merges into a copy of the section that the inherited value refers to.
            name = reference[1].lstrip(".")
            dots = len(reference[1]) - len(name)
            old = dig(dig(self.root, path[:-dots]) if dots else self.root, name)
        if type(new) is dict and type(old) is dict:
            return self.fill(dict(old), new, path)
        if type(new) in _NOUNS and type(old) in _NOUNS and type(new) is not type(old):
            raise refuse(
                "merge-conflict",
                self.over.span(path),
                f"`{dotted(path)}` is a {_NOUNS[type(new)]} here, and a {_NOUNS[type(old)]} in what it inherits",
                f"Write a {_NOUNS[type(old)]}, or put `_override_: true` in the top-level section `{path[0]}`.",
                self.base.span(path).saying("inherited from here"),
            )
        return old if new == MISSING else new

    def fill(self, result: Json, new: Json, path: KeyPath) -> Json:
        for key, value in new.items():
            result[key] = self.value(result[key], value, (*path, key)) if key in result else value
        return result


def merge(base: Config, over: Config) -> Config:
    """Maps merge; lists, scalars and null replace; `_override_: true` replaces a top-level section."""
    root, sections = dict(base.data), dict(over.data)
    for key, section in over.data.items():
        if type(section) is dict and section.get("_override_"):
            sections[key] = {name: value for name, value in section.items() if name != "_override_"}
            root.pop(key, None)
    return Config(_Merge(base, over, root).fill(root, sections, ()), (*base.layers, *over.layers), over.origin)
