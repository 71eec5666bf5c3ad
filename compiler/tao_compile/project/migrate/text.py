"""An infra file as a person would write it: short maps on one line, and scripts as blocks."""

import json
import re
from typing import Any

import yaml

from tao_compile.values import Json

# Stands in for `${user:}` while the original is resolved, so that the new file still serves every user.
ANY_USER = "u0q7z9x"
_ORDER = ("profile", "namespace", "image", "imagePullSecrets", "serviceAccount", "rayVersion", "scheduler", "labels")
_LAST = ("podTemplate", "deployments", "launch")
_WIDTH = 120


def _scalar(text: str) -> yaml.ScalarNode:
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text).replace(ANY_USER, "${user:}")
    # PyYAML would leave `1e5` bare, which OmegaConf reads as a number.
    is_safe = re.match(r"[A-Za-z/$]|\d+[KMGT]i$", text) and text.lower() not in ("y", "n")
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None if is_safe else '"')


def _node(value: Any, column: int = 0, indent: int = 0) -> yaml.Node:
    """`column` is where the value would start if it stayed on its key's line."""
    if type(value) is str:
        return _scalar(value)
    if not isinstance(value, dict | list):
        return yaml.representer.SafeRepresenter().represent_data(value)
    spelled = json.dumps(value)
    fits = column > 0 and column + len(spelled.replace('"', "")) + 4 <= _WIDTH and "\\n" not in spelled
    if isinstance(value, list):
        items = [_node(item, indent + 2, indent + 2) for item in value]
        return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=fits)
    pairs = [(_node(key), _node(item, indent + len(str(key)) + 2, indent + 2)) for key, item in value.items()]
    return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=fits)


def infra_text(infra: Json) -> str:
    def rank(key: str) -> int:
        return _ORDER.index(key) - len(_ORDER) if key in _ORDER else _LAST.index(key) + 1 if key in _LAST else 0

    node = _node({key: infra[key] for key in sorted(infra, key=rank)})
    text: str = yaml.serialize(node, Dumper=yaml.CSafeDumper, width=1_000_000, allow_unicode=True)
    return text
