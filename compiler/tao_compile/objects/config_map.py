"""The ConfigMap in which a unit's recipe and scripts travel."""

import re
from base64 import b64decode, b64encode

from tao_compile.objects.base import Objects, support
from tao_compile.plan import Plan, Unit
from tao_compile.values import Json, present

# Kustomize fails on these, or changes them without a word.
_MANGLED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def config_map(plan: Plan, unit: Unit) -> Objects:
    if not unit.files:
        return {}
    text: Json = {}
    binary: Json = {}
    for name, content in unit.files.items():
        try:
            text[name] = content if isinstance(content, str) else content.decode()
        except UnicodeDecodeError as problem:
            binary[name] = b64encode(problem.object).decode()
    return {"configmap": support(plan, unit, "v1", "ConfigMap", data=text, binaryData=binary, immutable=True)}


def _is_mangled(text: str) -> bool:
    return text.startswith(("\t", "\n", " ")) or bool(_MANGLED.search(text))


def with_safe_text(config: Json) -> Json:
    """Text that Kustomize would mangle moves to `binaryData`."""
    data = config.get("data", {})
    mangled = {name: b64encode(text.encode()).decode() for name, text in data.items() if _is_mangled(text)}
    if not mangled:
        return config
    rest = {key: value for key, value in config.items() if key != "data"}
    safe = {name: text for name, text in data.items() if name not in mangled}
    return dict(sorted((rest | present(data=safe, binaryData=config.get("binaryData", {}) | mangled)).items()))


def files_of(config: Json) -> dict[str, bytes]:
    binary = {name: b64decode(encoded) for name, encoded in config.get("binaryData", {}).items()}
    return {name: text.encode() for name, text in config.get("data", {}).items()} | binary
