"""Writes docs/reference/ from the descriptions in schemas/."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
Schema = dict[str, Any]
_TYPES = {"object": "map", "array": "list", "string": "text", "boolean": "true or false"}


def _followed(node: Schema | bool, root: Schema) -> Schema:
    if not isinstance(node, dict):
        return {}
    if not node.get("$ref", "").startswith("#/$defs/"):
        return node
    own = {key: value for key, value in node.items() if key != "$ref"}
    return _followed(root["$defs"][node["$ref"].rpartition("/")[2]], root) | own


def _kind(node: Schema, root: Schema) -> str:
    if choices := node.get("enum") or ([node["const"]] if "const" in node else None):
        return ", ".join(f"`{choice}`" for choice in choices if choice is not None)
    if "errorMessage" in node:
        return str(node["errorMessage"])
    if options := node.get("anyOf") or node.get("oneOf"):
        kinds = (_kind(_followed(option, root), root) for option in options)
        if text := " or ".join(dict.fromkeys(filter(None, kinds))):
            return text
    types = [node["type"]] if isinstance(node.get("type"), str) else node.get("type", [])
    text = " or ".join(_TYPES.get(name, name) for name in types if name != "null")
    if types == ["array"] and (item := _kind(_followed(node.get("items", {}), root), root)):
        return f"list, each: {item}"
    return f"{text}, from {node['minimum']}" if "minimum" in node else text


def keys(
    node: Schema, root: Schema, path: str = "", within: tuple[str, ...] = ()
) -> Iterator[tuple[str, Schema, bool]]:
    """Each key's path, its schema, and whether it is required."""
    if reference := node.get("$ref"):
        if reference in within:
            return
        within = (*within, reference)
    node = _followed(node, root)
    for name, child in node.get("properties", {}).items():
        key = f"{path}.{name}".removeprefix(".")
        yield key, _followed(child, root), name in node.get("required", ())
        yield from keys(child, root, key, within) if isinstance(child, dict) else ()
    for field, suffix in (("additionalProperties", ".<name>"), ("items", "[]")):
        if isinstance(node.get(field), dict):
            yield from keys(node[field], root, path + suffix, within)


def forms(schema: Schema) -> dict[str, Schema]:
    """A schema may choose between several forms of a file, each of which has a name in `$defs`."""
    if "$ref" in schema:
        return {schema["$ref"].rpartition("/")[2]: schema}
    if "properties" in schema:
        return {"": schema}
    return forms(schema["then"]) | forms(schema["else"])


def page(name: str, schema: Schema) -> str:
    lines = [
        f"# {schema['title']}",
        "",
        *([schema["description"], ""] if "description" in schema else []),
        f"`tao-compile schema {name}` prints the schema. `tools/write_reference_pages.py` writes this page from it.",
    ]
    for title, form in forms(schema).items():
        lines += ["", *([f"## As a {title}", ""] if title else []), "| Key | Value | Meaning |", "|---|---|---|"]
        for key, node, required in keys(form, schema):
            cells = (f"`{key}`", _kind(node, schema), "Required. " * required + node.get("description", ""))
            lines.append("| " + " | ".join(cell.replace("|", "\\|").strip() for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def schemas() -> dict[str, Schema]:
    return {path.stem: json.loads(path.read_bytes()) for path in sorted((REPOSITORY / "schemas").glob("*.json"))}


def pages() -> dict[Path, str]:
    return {REPOSITORY / f"docs/reference/{name}.md": page(name, schema) for name, schema in schemas().items()}


if __name__ == "__main__":
    for target, content in pages().items():
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(content.encode())
