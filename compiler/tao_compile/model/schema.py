"""Accepts data quickly with jsonschema-rs. Only a rejection pays for importing jsonschema, to explain it."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import jsonschema_rs

from tao_compile.bundled import bundled
from tao_compile.diagnostics import Diagnostic, Refusal, Span
from tao_compile.source.config import Config
from tao_compile.values import Json, KeyPath, dig

Locate = Callable[[KeyPath, bool], Span]  # a path, and whether its key is meant rather than its value
KUBERNETES_MINORS = range(28, 38)
_KUBERNETES_TYPES = ("Affinity", "PodTemplateSpec", "ObjectMeta", "PodSpec", "JobSpec", "DeploymentSpec", "ServiceSpec")


def _read(name: str) -> Json:
    with open(bundled(f"schemas/{name}.json"), "rb") as file:
        document: Json = json.load(file)
    return document


def resolved_schema(root: Json, schema: Any) -> Json:
    if type(schema) is not dict:
        return {}
    return resolved_schema(root, dig(root, tuple(schema["$ref"].split("/")[1:]))) if "$ref" in schema else schema


def inner_schema(root: Json, schema: Json, part: object) -> Json:
    own = schema.get("properties", {}).get(part) or schema.get("additionalProperties")
    return resolved_schema(root, schema.get("items") if type(part) is int else own)


class Schema:
    def __init__(self, document: Json) -> None:
        self.document = document
        self._fast = jsonschema_rs.Draft202012Validator(document)

    def accepts(self, data: Any) -> bool:
        try:
            return self._fast.is_valid(data)
        except ValueError:  # a deferred value, or a key that is not text
            return False

    def faults(self, data: Any, locate: Locate) -> list[Diagnostic]:
        if self.accepts(data):
            return []
        from tao_compile.model.rejections import explain

        return explain(self.document, data, locate, ())

    def without_nulls(self, data: Any, section: Json | None = None) -> Any:
        """Null is the same as unset. It stays under a key that is not known, so that the misspelling is reported."""
        root = self.document
        section = root if section is None else section
        if type(data) is list:
            return [self.without_nulls(item, inner_schema(root, section, 0)) for item in data]
        if type(data) is not dict:
            return data
        is_closed = section.get("additionalProperties") is False
        return {
            key: self.without_nulls(value, inner_schema(root, section, key)) if type(value) in (dict, list) else value
            for key, value in data.items()
            if value is not None or (is_closed and key not in section.get("properties", ()))
        }

    def require(self, config: Config) -> None:
        if faults := self.faults(config.data, locator(config)):
            raise Refusal(*faults)


def locator(config: Config) -> Locate:
    return lambda path, of_key: config.span(path, of_key=of_key)


@cache
def schema(name: str) -> Schema:
    return Schema(_read(name))


@cache
def _kubernetes(minor: int) -> Schema:
    # One validator for all types, each under its own name, so that the pod schema is compiled once.
    custom = _read("kubernetes/custom-resources")
    types = {name: {"$ref": f"#/$defs/{name}"} for name in (*_KUBERNETES_TYPES, *custom)}
    return Schema({"properties": types, "$defs": _read(f"kubernetes/1.{minor}") | custom})


def kubernetes_faults(minor: int, type_name: str, value: Any, locate: Locate, prefix: KeyPath) -> list[Diagnostic]:
    """Checks `value` strictly as one Kubernetes type, such as `PodTemplateSpec`. `prefix` is its own path."""
    types = _kubernetes(minor)
    if types.accepts({type_name: value}):
        return []
    from tao_compile.model.rejections import explain

    return explain({"$ref": f"#/$defs/{type_name}", "$defs": types.document["$defs"]}, value, locate, prefix)
