"""Merged data that still knows which layer wrote each value."""

from typing import Any, NamedTuple

from tao_compile.diagnostics import Span
from tao_compile.source.document import Document
from tao_compile.values import ABSENT, MISSING, Json, Key, KeyPath, dig, dotted, key_path, leaves, put, slot


class Layer(NamedTuple):
    """What one file, or one override, contributed."""

    data: Any
    source: Document | Span
    edit: bool = False  # changed on purpose for this run: an argument, `set`, `matrix`, an overlay or `fit`
    text: str | None = None  # an override's value as it was typed
    below: KeyPath = ()  # where `data` sits in the config, if not at the top

    def find(self, path: KeyPath) -> tuple[int, Any, Any]:
        """How many parts of `path` this layer has, with the last one's container and key."""
        node, container, key = self.data, None, None
        start = len(self.below)
        if start and (path[:start] != self.below or len(path) == start):
            return 0, None, None
        for depth, part in enumerate(path[start:], start):
            found = slot(node, part)
            if found is ABSENT and (found := slot(node, str(part))) is ABSENT:
                return (0 if container is None else depth), container, key
            container, key, node = node, found, node[found]
        return len(path), container, key

    def span(self, container: Any = None, key: Any = None, *, of_key: bool = False) -> Span:
        if isinstance(self.source, Span):
            return self.source
        if container is None:
            first = next(iter(self.data), ABSENT) if type(self.data) is dict else ABSENT
            if first is ABSENT:
                return Span(self.source.path)
            container, key, of_key = self.data, first, True
        return self.source.span(container, key, of_key=of_key)


class Config(NamedTuple):
    data: Json
    layers: tuple[Layer, ...]  # lowest first
    origin: Span  # stands in for keys that nothing wrote

    def get(self, key: Key, default: Any = None) -> Any:
        """A value, or `default` where it is absent or null."""
        value = dig(self.data, key)
        return default if value is None else value

    def with_data(self, data: Json) -> "Config":
        return Config(data, self.layers, self.origin)

    def with_value(self, key: Key, value: Any, at: Span, *, edit: bool = False) -> "Config":
        """The config with one value set, as if written at `at`."""
        return Config(put(self.data, key, value), (*self.layers, Layer(put({}, key, value), at, edit)), self.origin)

    def section(self, key: Key) -> "Config":
        layers = tuple(layer._replace(data=part) for layer in self.layers if type(part := dig(layer.data, key)) is dict)
        return Config(self.get(key, {}), layers, self.span(key))

    def _writer(self, path: KeyPath) -> tuple[int, Any, Any]:
        """The index of the layer that wrote `path`, or else the most of it, with the container and key there."""
        best, most = (-1, None, None), 0.0
        for index in range(len(self.layers) - 1, -1, -1):
            depth, container, key = self.layers[index].find(path)
            # `???` does not replace an inherited value.
            score = depth - 0.5 if depth and container[key] == MISSING else depth
            if score > most:
                best, most = (index, container, key), score
            if score == len(path):
                break
        return best

    def span(self, key: Key = (), *, of_key: bool = False) -> Span:
        """Where a value was written. For a key that is absent, where its nearest parent was."""
        index, container, found = self._writer(key_path(key))
        return self.origin if index < 0 else self.layers[index].span(container, found, of_key=of_key)

    def places(self, *keys: Key) -> tuple[Span, ...]:
        """The places of values that conflict, the one set last first, each labelled with its value."""
        ranked: dict[Span, tuple[tuple[bool, int, int], Span]] = {}
        for key in keys:
            path, value = key_path(key), dig(self.data, key, ABSENT)
            span = self.span(path)
            if value is not ABSENT and not isinstance(value, dict | list):
                span = span.saying(f"{dotted(path)} is {spelled(value)}")
            ranked.setdefault(span.saying(""), ((value is not ABSENT, self._writer(path)[0], span.line), span))
        ordered = sorted(ranked.values(), key=lambda entry: entry[0], reverse=True)
        return tuple(span for rank, span in ordered if rank[0]) or (ordered[0][1],)

    def edited(self) -> list[KeyPath]:
        """The scalars that were changed on purpose for this run."""
        return [*dict.fromkeys(path for layer in self.layers if layer.edit for path, _ in leaves(layer.data))]

    def history(self, key: Key) -> list[tuple[Span, Any]]:
        """Each layer's value for `key`, lowest first."""
        path = key_path(key)
        found = ((layer, *layer.find(path)) for layer in self.layers)
        return [(layer.span(owner, last), owner[last]) for layer, depth, owner, last in found if depth == len(path) > 0]

    def as_written(self, key: Key) -> str:
        """A scalar as text, spelled as the user did: `1.10` is not `1.1`, and `010` is not `8`."""
        value = dig(self.data, key)
        if isinstance(value, str):
            return value
        index, container, found = self._writer(key_path(key))
        if index >= 0 and container[found] is value:
            layer = self.layers[index]
            if isinstance(layer.source, Document):
                span = layer.span(container, found)
                return span.text[span.column - 1 : span.column - 1 + span.length].rpartition(" ")[2]
            if layer.text is not None:
                return layer.text
        return spelled(value)

    def span_within(self, key: Key, row: int, needle: str) -> Span:
        """The place of `needle`, which is on line `row` (from 0) of the text at `key`."""
        span = self.span(key)
        index = self._writer(key_path(key))[0]
        source = self.layers[index].source if index >= 0 else None
        if not isinstance(source, Document):
            return span
        is_block = "|" in span.text[span.column - 1 :] and "\n" in str(self.get(key))
        expected = range(span.line + row, span.line + row + 1) if is_block else ()
        for line in (*expected, *range(span.line - 1, len(source.lines))):
            if line < len(source.lines) and (column := source.lines[line].find(needle)) >= 0:
                return source.span_at((line, column, len(needle)))
        return span


def spelled(value: Any) -> str:
    """A scalar as YAML spells it."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def config_of(document: Document) -> Config:
    layer = Layer(document.data, document)
    return Config(document.data, (layer,), layer.span())
