"""Keeps secret values out of messages, records and logs."""

import os
import re
from functools import cache

_SECRET_NAME = r"\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|_KEY|APIKEY|_KEY_ID)"
_SHAPES = (
    rf"(?i)(\b{_SECRET_NAME}=)\S+",
    r"(\bBearer )\S+",
    r"(://[^/\s:@]+:)[^/\s@]+(?=@)",
    r"()\b(?:hf_[A-Za-z0-9]{20,}|nvapi-[\w-]{20,}|A[KS]IA[A-Z0-9]{16})",
)
_SHORTEST = 8  # a shorter value would blank ordinary words
_hidden: set[str] = set()


def hide(*values: str) -> None:
    _hidden.update(values)


@cache
def _in_environment() -> set[str]:
    return {value for name, value in os.environ.items() if re.fullmatch(_SECRET_NAME, name)}


def masked(text: str) -> str:
    """Without the values that are known to be secret. For logs, where a guess would blank `eos_token=2`."""
    for value in sorted(_hidden | _in_environment(), key=len, reverse=True):
        if len(value) >= _SHORTEST:
            text = text.replace(value, "***")
    return text


def redacted(text: str) -> str:
    """Also without whatever looks like a secret."""
    text = masked(text)
    for shape in _SHAPES:
        text = re.sub(shape, r"\1***", text)
    return text
