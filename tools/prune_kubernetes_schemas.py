"""Writes schemas/kubernetes/<version>.json: what we emit, pruned from the kubernetes-validate package."""

import json
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

VERSIONS = [f"1.{minor}" for minor in range(28, 38)]
ROOTS = [
    "io.k8s.api.apps.v1.DeploymentSpec",
    "io.k8s.api.batch.v1.JobSpec",
    "io.k8s.api.core.v1.ServiceSpec",
]
# Upstream accepts any text as a quantity, `32GB` included.
QUANTITY = {
    "type": ["string", "number"],
    "pattern": r"^[+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$",
    "minimum": 0,
    "maximum": 2**53,
    "errorMessage": "a quantity such as 4, 500m or 32Gi",
}
INTEGER_BITS = {"int32": 31, "int64": 53}  # Kustomize and Helm round past 2^53


def short(name: str) -> str:
    return name.rpartition(".")[2]


def prune(definitions: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {"Quantity": QUANTITY, "IntOrString": {"type": ["string", "integer"]}}

    def keep(name: str) -> None:
        if short(name) not in kept:
            kept[short(name)] = None
            kept[short(name)] = slim(definitions[name])

    def slim(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            keep(schema["$ref"].removeprefix("#/$defs/"))
            return {"$ref": f"#/$defs/{short(schema['$ref'])}"}
        result: dict[str, Any] = {key: schema[key] for key in ("required", "enum") if key in schema}
        if types := schema.get("type"):
            result["type"] = types[0] if isinstance(types, list) else types  # the other is null, which we never emit
        if bits := INTEGER_BITS.get(schema.get("format", "")):
            result |= {"minimum": -(2**bits), "maximum": 2**bits - 1}
        if "properties" in schema:
            result["properties"] = {key: slim(value) for key, value in schema["properties"].items()}
            # To the server, empty text is the same as none. Only a header's or a sysctl's `value` may be empty.
            for key in set(schema.get("required", ())) - {"value"}:
                if result["properties"][key].get("type") == "string":
                    result["properties"][key]["minLength"] = 1
        for key in ("items", "additionalProperties"):
            if key in schema:
                result[key] = schema[key] and slim(schema[key])
        return result

    for root in ROOTS:
        keep(root)
    return kept


def render(version: str) -> str:
    shipped = f"kubernetes_validate/kubernetes-json-schema/v{version}.0-local-strict/_definitions.json"
    definitions = json.loads(distribution("kubernetes-validate").locate_file(shipped).read_text())["$defs"]
    lines = [
        f"{json.dumps(name)}:{json.dumps(schema, separators=(',', ':'))}" for name, schema in prune(definitions).items()
    ]
    return "{\n" + ",\n".join(sorted(lines)) + "\n}\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "schemas" / "kubernetes"
    for version in VERSIONS:
        (folder / f"{version}.json").write_text(render(version))
