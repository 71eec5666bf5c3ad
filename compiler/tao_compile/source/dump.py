"""Canonical YAML, written by libyaml, that PyYAML, OmegaConf, kubectl, Kustomize and Helm all read alike."""

import io
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from yaml import events
from yaml.cyaml import CEmitter  # type: ignore[attr-defined]

from tao_compile.source.sections import by_section
from tao_compile.values import Deferred

# Any text that a YAML 1.1 or 1.2 reader could take for another type starts with a non-letter, or is one of these.
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_NEEDS_ESCAPES = re.compile("[\r\x85\u2028\u2029\ufeff]|^[ \t\n]")
_LITERAL_OPENING = re.compile(r"(\\*)\$\{")
_MAP_START, _MAP_END = events.MappingStartEvent(None, None, True, flow_style=False), events.MappingEndEvent()
_LIST_START, _LIST_END = events.SequenceStartEvent(None, None, True, flow_style=False), events.SequenceEndEvent()
_EVENTS_KEPT = 20_000


def _text_event(text: str) -> events.ScalarEvent:
    if "\n" in text or _NEEDS_ESCAPES.search(text):
        style = '"' if _NEEDS_ESCAPES.search(text) or text.endswith("\n\n") else "|"
    elif (text[:1].isalpha() or text[:1] in ("/", "_")) and text.lower() not in _KEYWORDS:
        style = ""
    else:
        style = "'" if '"' in text or "\\" in text else '"'
    return events.ScalarEvent(None, None, (not style, True), text, style=style or None)


def _escaped_event(text: str) -> events.ScalarEvent:
    return _text_event(_LITERAL_OPENING.sub(r"\1\1\\${", text) if "${" in text else text)


def _number(value: float) -> str:
    if not math.isfinite(value):
        return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 needs the dot


def _other_event(value: Any) -> events.ScalarEvent:
    text = "null" if value is None else _number(value) if type(value) is float else str(value).lower()
    return events.ScalarEvent(None, None, (True, False), text)


class _Events(dict[Any, events.ScalarEvent]):
    """Making an event costs more than writing it, and most scalars recur."""

    def __init__(self, make: Callable[[Any], events.ScalarEvent]) -> None:
        self.make = make

    def __missing__(self, value: Any) -> events.ScalarEvent:
        event = self.make(value)
        if len(self) > _EVENTS_KEPT:
            self.clear()
        if type(value) is not str or len(value) < 200:
            self[value] = event
        return event


_TEXTS, _ESCAPED_TEXTS = _Events(_text_event), _Events(_escaped_event)
_BY_TYPE = {kind: _Events(_other_event) for kind in (int, bool, type(None))}


def _write(node: Any, emit: Callable[[events.Event], None], texts: _Events) -> None:
    kind = type(node)
    if kind is dict:
        emit(_MAP_START)
        for key, value in node.items():
            if type(key) is str:
                emit(_TEXTS[key])
            else:
                _write(key, emit, texts)
            if (kind := type(value)) is str:
                emit(texts[value])
            elif kind in _BY_TYPE:
                emit(_BY_TYPE[kind][value])
            else:
                _write(value, emit, texts)
        emit(_MAP_END)
    elif kind is str:
        emit(texts[node])
    elif kind is list:
        emit(_LIST_START)
        for item in node:
            _write(item, emit, texts)
        emit(_LIST_END)
    else:
        emit(_TEXTS[node.text] if kind is Deferred else _other_event(node))


def to_yaml(data: Any, *, escape: bool = False) -> str:
    """Keys keep their order. With `escape`, a literal `${` is written so that OmegaConf reads it back as one."""
    output = io.StringIO()
    emit = CEmitter(output, allow_unicode=True, width=-1).emit
    emit(events.StreamStartEvent())
    emit(events.DocumentStartEvent(explicit=False))
    _write(data, emit, _ESCAPED_TEXTS if escape else _TEXTS)
    emit(events.DocumentEndEvent(explicit=False))
    emit(events.StreamEndEvent())
    return output.getvalue()


recipe_yaml = by_section(partial(to_yaml, escape=True))
