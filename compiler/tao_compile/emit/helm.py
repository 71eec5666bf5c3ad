"""One static chart, and values that hold a variant's objects. The chart only prints them."""

import json

from tao_compile.emit.kustomize import Tree, yaml_file
from tao_compile.objects.base import Objects

# `toJson` keeps large numbers and `{{ }}` as they are, which `tpl` and plain printing do not.
_TEMPLATE = """\
{{- range $key, $object := .Values.objects }}
---
# {{ $key }}
{{ toJson $object }}
{{- end }}
"""
_OBJECT = {
    "type": "object",
    "required": ["apiVersion", "kind", "metadata"],
    "properties": {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "required": ["name", "namespace"]},
    },
}
_VALUES_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "objects": {
            "description": "A run's objects, by stable key.",
            "type": "object",
            "additionalProperties": _OBJECT,
        },
        "global": {"description": "Set by Helm when this is a subchart. Not read.", "type": "object"},
    },
}


def chart_files() -> Tree:
    chart = {
        "apiVersion": "v2",
        "name": "tao-run",
        "description": "Applies one compiled training run.",
        "version": "1.0.0",
    }
    return {
        "Chart.yaml": yaml_file(chart),
        "values.yaml": yaml_file({"objects": {}}),
        "values.schema.json": (json.dumps(_VALUES_SCHEMA, indent=2) + "\n").encode(),
        "templates/objects.yaml": _TEMPLATE.encode(),
    }


def values_file(objects: Objects) -> bytes:
    return yaml_file({"objects": objects})
