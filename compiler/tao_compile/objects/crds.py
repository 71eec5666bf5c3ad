"""Reads a cluster's own CRD files, and turns their OpenAPI schemas into strict JSON schemas."""

import re
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import yaml

from tao_compile import limits
from tao_compile.diagnostics import Span, refuse
from tao_compile.model.request import Named
from tao_compile.model.schema import Schema
from tao_compile.source.files import Sources
from tao_compile.values import Json, dig

_KIND = "CustomResourceDefinition"
_FIX = "Save it with `kubectl get crd NAME -o yaml`."
# No `$ref` is among them, so a schema cannot reach outside its file.
_KEPT = ("type", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "maxProperties")


def _compiles(pattern: str) -> bool:
    try:
        return "[[:" not in pattern and bool(re.compile(pattern))
    except re.error:
        return False  # Go's syntax, which only the server can check


def strict(openapi: Json) -> Json:
    """The server fills in defaults before it looks for required fields, and a strict apply refuses unknown ones."""
    schema = {key: openapi[key] for key in _KEPT if key in openapi}
    if openapi.get("x-kubernetes-int-or-string"):
        schema["type"] = ["integer", "string"]
    if "pattern" in openapi and _compiles(openapi["pattern"]):
        schema["pattern"] = openapi["pattern"]
    if "items" in openapi:
        schema["items"] = strict(openapi["items"])
    properties = openapi.get("properties", {})
    if properties:
        schema["properties"] = {name: strict(inner) for name, inner in properties.items()}
        schema["required"] = [name for name in openapi.get("required", ()) if "default" not in properties.get(name, ())]
    if type(others := openapi.get("additionalProperties")) is dict:
        schema["additionalProperties"] = strict(others)
    elif openapi.get("type") == "object" and not (others or openapi.get("x-kubernetes-preserve-unknown-fields")):
        schema["additionalProperties"] = False
    return schema


class Definition:
    """One kind. `specs` has the OpenAPI schema of `spec` for each version that is served."""

    def __init__(self, crd: Json) -> None:
        self.key = (crd["spec"]["group"], crd["spec"]["names"]["kind"])
        self.specs: dict[str, Json] = {
            str(version["name"]): dig(version, "schema.openAPIV3Schema.properties.spec", {})
            for version in crd["spec"]["versions"]
            if version.get("served", True)
        }
        self.schema = lru_cache(maxsize=None)(lambda version: Schema(strict(self.specs[version])))


def _require_tame(content: bytes) -> None:
    """Checked on the events, before anything recurses or multiplies."""
    depth = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING * 2 or isinstance(event, yaml.AliasEvent):
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem="it uses aliases, or nests too deeply", problem_mark=mark)


class CrdFile:
    def __init__(self, content: bytes) -> None:
        self._content = content

    @cached_property
    def parsed(self) -> dict[tuple[str, str], Definition] | tuple[int, str]:
        """The definitions; or a line, and what is wrong there."""
        try:
            _require_tame(self._content)
            documents: list[Any] = list(yaml.load_all(self._content, yaml.CSafeLoader))
            listed = [item for document in documents for item in dig(document, "items") or [document]]
            found = [Definition(item) for item in listed if dig(item, "kind") == _KIND]
            return {definition.key: definition for definition in found} or (1, f"it holds no {_KIND}")
        except yaml.YAMLError as problem:
            mark = getattr(problem, "problem_mark", None)
            return (mark.line + 1 if mark else 1), getattr(problem, "problem", None) or "it is not UTF-8 text"
        except (AttributeError, KeyError, TypeError, ValueError):
            return 1, f"it is not a whole `apiextensions.k8s.io/v1` {_KIND}"


_by_content = lru_cache(maxsize=64)(CrdFile)
# These files are large, and every run of a build names the same ones.
_read: WeakKeyDictionary[Sources, dict[str, tuple[CrdFile, str | None]]] = WeakKeyDictionary()


def _file(sources: Sources, name: Named) -> CrdFile:
    known = _read.setdefault(sources, {})
    if name.value not in known:
        known[name.value] = _by_content(sources.read(name.value, name.at)), sources.reads[name.value]
    file, sources.reads[name.value] = known[name.value]
    return file


def load_crds(sources: Sources, names: tuple[Named, ...]) -> dict[tuple[str, str], tuple[Definition, Named]]:
    """By group and kind, each with the entry of `crds:` that gave it."""
    definitions: dict[tuple[str, str], tuple[Definition, Named]] = {}
    for name in names:
        parsed = _file(sources, name).parsed
        if isinstance(parsed, tuple):
            message = f"`{name.value}` cannot be read as CRDs: {parsed[1]}"
            raise refuse("invalid-value", name.at, message, _FIX, Span(name.value, parsed[0]))
        definitions |= {key: (definition, name) for key, definition in parsed.items()}
    return definitions


def schema_of(definition: Definition, version: str, name: Named) -> Schema:
    try:
        return definition.schema(version)
    except (AttributeError, TypeError, ValueError):
        message = f"`{name.value}` has a schema for {definition.key[1]} that is not valid"
        raise refuse("invalid-value", name.at, message, _FIX) from None
