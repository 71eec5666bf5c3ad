"""How OmegaConf types an unquoted scalar: YAML 1.1, plus `1e-5` as a float, minus dates."""

import re
from functools import lru_cache
from typing import Any

from yaml.constructor import SafeConstructor
from yaml.nodes import ScalarNode
from yaml.resolver import Resolver

TAG = "tag:yaml.org,2002:"
_EXPONENT = re.compile(r"[-+]?[0-9]+(?:_[0-9]+)*(?:\.[0-9_]*)?[eE][-+]?[0-9]+")
_TYPED = {TAG + name for name in ("null", "bool", "int", "float")}
SCALAR_TAGS = {*_TYPED, TAG + "str", "!"}
_LONGEST_NUMBER = 400


def tagged(tag: str, text: str) -> Any:
    """Raises ValueError or LookupError for text that is not of the tag's type."""
    if tag not in _TYPED:
        return text
    if len(text) > _LONGEST_NUMBER:
        raise ValueError(text)
    return SafeConstructor.yaml_constructors[tag](SafeConstructor(), ScalarNode(tag, text))


@lru_cache(maxsize=16384)
def plain(text: str) -> Any:
    for tag, pattern in Resolver.yaml_implicit_resolvers.get(text[:1], ()):
        if pattern.match(text):
            return tagged(tag, text)
    return tagged(TAG + "float", text) if _EXPONENT.fullmatch(text) else text
