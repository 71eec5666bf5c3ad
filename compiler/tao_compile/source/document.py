"""One parsed file: plain data, and beside it the place of every key and value."""

from functools import cached_property
from typing import Any

from tao_compile.diagnostics import Span
from tao_compile.values import Json

# Line, column and length of a value or key, from 0. Length is 0 for what spans lines.
Mark = tuple[int, int, int]
# For each container, by id: its keys' and values' marks. Aliases share the anchored container, and so its marks.
Marks = dict[int, dict[Any, tuple[Mark, Mark]]]


class Document:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.data: Json = {}
        self.marks: Marks = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.splitlines()

    def span_at(self, mark: Mark) -> Span:
        line, column, length = mark
        text = self.lines[line] if line < len(self.lines) else ""
        return Span(self.path, line + 1, column + 1, length or max(1, len(text) - column), text)

    def span(self, container: Any, key: Any, *, of_key: bool = False) -> Span:
        """Where `container[key]` was written. A map or list is shown by its key."""
        key_mark, value_mark = self.marks[id(container)][key]
        value = container[key]
        return self.span_at(key_mark if of_key or value is None or isinstance(value, dict | list) else value_mark)
