"""Turns a schema's rejection into located diagnostics. Values are never quoted back: one may be a secret."""

import re
from collections.abc import Callable, Iterator
from math import isfinite
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend

from tao_compile.diagnostics import Diagnostic, Span, error
from tao_compile.diagnostics.hints import choose
from tao_compile.values import MISSING, Deferred, Json, KeyPath, dotted

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a map",
    "array": "a list",
    "null": "null",
}
_GIVEN = {str: "text", int: "a number", float: "a fraction", bool: "true or false", dict: "a map", list: "a list"}
_EXPECTED = {
    "minimum": "at least {}",
    "maximum": "at most {:,}",
    "minLength": "given a value",
    "maxLength": "at most {} characters long",
    "minItems": "a list of at least {}",
    "minProperties": "a map of at least {}",
    "uniqueItems": "a list without repeats",
    "pattern": "text that matches `{}`",
    "const": "{!r}",
}
_RENAMED = {"clusters": "kuberay"}


class _Retyped(str):
    """A key that YAML read as a number, a boolean or null."""

    key: Any


def _text_key(key: object) -> str:
    if type(key) is str:
        return key
    text = _Retyped(key)
    text.key = key
    return text


def _free_keys(validator: Any, others: Any, instance: Any, schema: Json) -> Iterator[ValidationError]:
    for key in instance if type(others) is dict and type(instance) is dict else ():
        if type(key) is _Retyped:
            yield ValidationError("", validator="textKey", path=[key.key])
    yield from Draft202012Validator.VALIDATORS["additionalProperties"](validator, others, instance, schema)


_Validator = extend(Draft202012Validator, {"additionalProperties": _free_keys})  # type: ignore[no-untyped-call]


def _with_text_keys(data: Any) -> Any:
    if type(data) is float and not isfinite(data):
        return str(data)  # NaN would pass every bound
    if type(data) is dict:
        return {_text_key(key): _with_text_keys(value) for key, value in data.items()}
    return [_with_text_keys(item) for item in data] if type(data) is list else data


def explain(schema: Json, data: Any, locate: Callable[[KeyPath, bool], Span], prefix: KeyPath) -> list[Diagnostic]:
    rejections = list(
        _Validator({key: held for key, held in schema.items() if key != "$schema"}).iter_errors(_with_text_keys(data))
    )
    found: dict[tuple[Span, str], Diagnostic] = {}
    for rejection in rejections:
        if type(rejection.instance) is not Deferred:
            for diagnostic in _diagnose(rejection, locate, prefix):
                found.setdefault((diagnostic.at, diagnostic.message), diagnostic)
    # A misspelt key is one fault, although it also leaves a required key missing.
    meant = {found.fix.split("`")[1] for found in found.values() if found.rule == "unknown-key" and "`" in found.fix}
    return [one for one in found.values() if one.rule != "missing-key" or one.message.split("`")[-2] not in meant]


def _diagnose(
    rejection: ValidationError, locate: Callable[[KeyPath, bool], Span], prefix: KeyPath
) -> Iterator[Diagnostic]:
    path = (*prefix, *rejection.absolute_path)
    name = f"`{dotted(path)}`" if path else "the file"
    schema: Any = rejection.schema
    value: Any = rejection.instance
    wanted: Any = rejection.validator_value
    keyword = str(rejection.validator)
    if keyword == "textKey":
        yield error("invalid-value", locate(path, True), "this key must be text", "Put it in quotes.")
    elif keyword == "additionalProperties":
        known = schema.get("properties", {})
        for key in value:
            if key not in known and not any(re.search(pattern, key) for pattern in schema.get("patternProperties", ())):
                renamed = _RENAMED.get(key) in known
                fix = f"Rename it to `{_RENAMED[key]}`." if renamed else choose(key, known)
                message = f"unknown key `{dotted((*path, key))}`"
                yield error("unknown-key", locate((*path, key), True), message, fix)
    elif keyword == "required":
        for key in wanted:
            if key not in value:
                yield error("missing-key", locate(path, True), f"{name} needs the key `{key}`", f"Add `{key}:`.")
    elif "propertyNames" in rejection.absolute_schema_path:
        message = f"the key `{value}` must be {schema.get('errorMessage', 'a valid name')}"
        yield error("invalid-value", locate((*path, value), True), message, "Rename it.")
    elif value == MISSING:
        yield error("missing-value", locate(path, False), f"{name} is still `???`", "Give it a value.")
    elif keyword == "enum":
        message = f"{name} must be one of {', '.join(map(str, wanted))}"
        yield error("invalid-value", locate(path, False), message, choose(value, wanted))
    else:
        yield error("invalid-value", locate(path, False), *_mismatch(name, keyword, wanted, value, schema))


def _mismatch(name: str, keyword: str, wanted: Any, value: Any, schema: Any) -> tuple[str, str]:
    if keyword == "type":
        types = [wanted] if isinstance(wanted, str) else wanted
        expected = schema.get("errorMessage") or " or ".join(_TYPES[kind] for kind in types)
        fix = f"Write {expected}."
        if "string" in types and isinstance(value, int | float):
            fix = "Put it in quotes."
        elif "array" in types and isinstance(value, str):
            fix = "Write it as a list: `[item]`."
        return f"{name} must be {expected}, not {_GIVEN.get(type(value), 'null')}", fix
    custom = schema.get("errorMessage") if isinstance(schema, dict) else None
    expected = custom or _EXPECTED.get(keyword, "valid").format(wanted)
    return f"{name} must be {expected}", "Remove it." if keyword == "not" else "Correct the value."
