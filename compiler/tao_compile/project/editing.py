"""Edits to a user's YAML file. Lines are cut or added where that works, so that all others stay as they are."""

import io
import os
import shutil
from collections.abc import Callable, Sequence
from typing import Any

import yaml

from tao_compile.diagnostics import Refusal
from tao_compile.source.parse import parse
from tao_compile.values import ABSENT, Json, KeyPath, put, without_nulls

_BOM = "\ufeff"


def _nodes(node: Any, path: KeyPath) -> tuple[Any, Any, Any]:
    """The container, key and value at `path`. Where an alias or a merge key is in the way, they may be None."""
    container = key = None
    for part in path:
        container = node
        if isinstance(node, yaml.SequenceNode) and type(part) is int:
            key = node = node.value[part]
        else:
            pairs = node.value if isinstance(node, yaml.MappingNode) else ()
            key, node = next((pair for pair in pairs if pair[0].value == str(part)), (None, None))
    return container, key, node


def _end(node: Any) -> Any:
    """Where a node's own text ends: a block's end mark lies after the comments that follow it."""
    while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
        last = node.value[-1]
        if isinstance(node, yaml.MappingNode) and last[1].start_mark.index < last[0].start_mark.index:
            return last[0].end_mark  # an alias, which has its anchor's marks
        node = last[1] if isinstance(node, yaml.MappingNode) else last
    return node.end_mark


def _line_after(text: str, key: Any, node: Any) -> int:
    end = max(_end(node), key.end_mark, key=lambda mark: mark.index)
    return int(end.index if end.column == 0 else text.find("\n", end.index) + 1 or len(text))


def _cut(text: str, paths: Sequence[KeyPath]) -> str:
    root = yaml.compose(text, yaml.CSafeLoader)
    entries = [found for path in paths if (found := _nodes(root, path))[1] is not None]
    # The last first, so that the places of the others stay.
    for entry in sorted(entries, key=lambda found: -found[1].start_mark.index):
        text = _cut_entry(text, *entry)
    return text


def _cut_entry(text: str, container: Any, key: Any, node: Any) -> str:
    start = key.start_mark.index
    if not container.flow_style:
        return text[: text.rfind("\n", 0, start) + 1] + text[_line_after(text, key, node) :]
    before, after = text[:start], text[node.end_mark.index :]
    if after.lstrip().startswith(","):
        return before + after.lstrip()[1:].lstrip(" ")
    return before.rstrip(" ").removesuffix(",") + after


def _inserted(text: str, path: KeyPath, value: Any) -> str:
    """At the end of a block map."""
    _, key, node = _nodes(yaml.compose(text, yaml.CSafeLoader), path[:-1])
    is_block = isinstance(node, yaml.MappingNode) and not node.flow_style
    if key is None or not (is_block or node.value == ""):
        return text
    indent = " " * (node.value[0][0].start_mark.column if is_block else key.start_mark.column + 2)
    ending, at = "\r\n" if "\r\n" in text else "\n", _line_after(text, key, node)
    lines = yaml.safe_dump({path[-1]: value}, sort_keys=False, allow_unicode=True).splitlines()
    added = "".join(f"{indent}{line}{ending}" for line in lines)
    return text[:at] + ("" if text[:at].endswith("\n") else ending) + added + text[at:]


def round_trip(text: str, change: Callable[[Any], None]) -> str:
    """Keeps comments and anchors, but not every detail of the layout."""
    from ruamel.yaml import YAML
    from ruamel.yaml.util import load_yaml_guess_indent

    _, indent, offset = load_yaml_guess_indent(text)
    editor, output = YAML(), io.StringIO()
    editor.preserve_quotes, editor.width = True, 10_000
    editor.indent(mapping=2, sequence=max(indent or 2, (offset or 0) + 2), offset=offset or 0)
    data = editor.load(text) or {}
    change(data)
    editor.dump(data, output)
    return output.getvalue()


def _meaning(data: Json) -> Json:
    return {key: entry for key, entry in without_nulls(data).items() if entry != {}}


def _edited(text: str, changes: dict[KeyPath, Any], by_lines: Callable[[str], str]) -> str | None:
    """None if the changes cannot be made without changing another value."""
    from_start, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)

    def change(root: Any) -> None:
        for path, value in changes.items():
            data = root
            for part in path[:-1]:
                data[part] = data.get(part) or {}
                data = data[part]
            if value is ABSENT:
                data.pop(path[-1])
            else:
                data[path[-1]] = value

    data = parse("", text.encode()).data
    for path, value in changes.items():
        data = put(data, path, value)
    for attempt in (by_lines, lambda text: round_trip(text, change)):
        try:
            if _meaning(parse("", (candidate := attempt(text)).encode()).data) == _meaning(data):
                return from_start + candidate
        except (Refusal, LookupError):
            continue
    return None


def with_value(text: str, path: KeyPath, value: Any) -> str | None:
    return _edited(text, {path: value}, lambda text: _inserted(text, path, value))


def without_values(text: str, paths: Sequence[KeyPath]) -> str | None:
    """Of one list's items, the last must come first."""
    return _edited(text, dict.fromkeys(paths, ABSENT), lambda text: _cut(text, paths))


def read_text(path: str) -> str:
    """With its own line ends and byte order mark."""
    with open(path, "rb") as file:
        return file.read().decode()


def replace_file(path: str, text: str) -> None:
    """In one step, and through a symbolic link."""
    real = os.path.realpath(path)
    with open(f"{real}.tao-new", "wb") as file:
        file.write(text.encode())
    if os.path.exists(real):
        shutil.copymode(real, file.name)
    os.replace(file.name, real)
