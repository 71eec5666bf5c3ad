"""Recognises credentials: by the name that they are given, or by their own form."""

import re
from collections.abc import Iterator
from functools import lru_cache

# The last word of a name, and the words before it that make it a credential's. `pad_token` and `output_key` are not.
_SERVICES = "hf huggingface hub wandb ngc nvidia openai anthropic github gh gitlab slack mlflow comet clearml aws s3"
_QUALIFIERS = {
    "key": {
        *_SERVICES.split(),
        *["api", "secret", "access", "private", "encryption", "license", "account", "signing", "auth"],
    },
    "token": {
        *_SERVICES.split(),
        *["api", "secret", "access", "auth", "bearer", "session", "refresh", "tracking", "bot", "registry", "git"],
    },
    "secret": {"client", "api", "app", "jwt", "webhook", "signing", "oauth", "shared", "key"},
}
_ALONE = {"password", "passwd", "passphrase", "apikey", "secretkey", "accesskey", "authtoken"}
_PLACEHOLDERS = {
    *("tlt_encode", "nvidia_tao", "nvidia_tlt", "dummy", "dummy_key"),  # public, in TAO's and NeMo-RL's own files
    *("empty", "none", "null", "true", "false", "unset", "unused", "changeme", "redacted", "placeholder", "todo"),
}
_PREFIXES = (
    "hf_",
    "nvapi-",
    "AKIA",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "sk-",
    "xox",
    "wandb_v1_",
    "KEY--",
)
_TOKENS = (
    r"(?<![\w-])(hf_[A-Za-z0-9]{30,}|nvapi-[\w-]{30,}|AKIA[A-Z0-9]{16}\b|gh[pos]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"
    r"|glpat-[\w-]{20,}|sk-(?:proj-|ant-)[\w-]{30,}|sk-[A-Za-z0-9]{32,}|xox[abp]-[\w-]{20,}|wandb_v1_\w{30,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)"
)
_VALUE = r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"';&|,)}]+))"""
_ASSIGNED = rf"""(?<![\w.-])(-{{0,2}}\w[\w.-]{{0,200}})(?:=|["']: ?|(?<=\w) +(?=\S))(?={_VALUE})"""
_CARRIED = (
    r"://[^\s/:@]{0,200}:([^\s/@]{1,500})@"
    r"|(?i:authorization: *(?:bearer|basic|token) +|x-api-key: *)([\w.~+/=-]+)"
    r"|\bwandb login +(?:--\w+ +)*(\w{20,})"
)
_HINTS = ("key", "token", "secret", "passw", "passphrase")


@lru_cache(maxsize=8192)
def names_credential(name: object) -> bool:
    text = str(name)
    if not any(hint in text.lower() for hint in _HINTS):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower().replace("-", "_").replace(".", "_").split("_")
    *_, before, last = ["", *(words[:-1] if words[-3:] == ["access", "key", "id"] else words)]
    return last in _ALONE or before in _QUALIFIERS.get(last, ()) or (text.lower().lstrip("-") == "token")


def is_literal(name: str, value: str) -> bool:
    """Whether this could be the credential itself, rather than a reference to it, a path, a placeholder or prose."""
    plain = value.lower().replace("-", "_")
    if len(value) < 4 or plain in _PLACEHOLDERS or plain.startswith(("dummy", "your_", "xxx", "***", "not_", "no_")):
        return False
    if (
        value.startswith(("$", "\\$", "`", "/", "./", "~/", "<", "{", "[", "--", "???"))
        or "${" in value
        or "$(" in value
    ):
        return False
    if name.lower().lstrip("-") == "token":  # by itself it may as well be a word of a vocabulary
        return len(value) >= 16 and value.isascii() and " " not in value and any(map(str.isdigit, value))
    is_variable = value.isupper() and names_credential(value)
    return not is_variable and value.count(" ") < 3


@lru_cache(maxsize=4096)
def secrets_in(text: str) -> tuple[tuple[str, str], ...]:
    """The credentials in a script, an argument or any other text, each with its name if it has one."""
    return tuple(_scan(text))


def _scan(text: str) -> Iterator[tuple[str, str]]:
    lower = text.lower()
    if ("=" in text or " " in text) and any(hint in lower for hint in _HINTS):
        for match in re.finditer(_ASSIGNED, text):
            name, value = match[1], match[2] or match[3] or match[4] or ""
            is_spaced = text[match.end(1)] == " "
            is_code = match[4] and ("(" in value or "[" in value or (name.isidentifier() and name.islower()))
            is_code = is_code and not (value.isalnum() and any(map(str.isdigit, value)))
            is_given = not is_code and (name.startswith("--") or not is_spaced)
            if is_given and names_credential(name) and is_literal(name, value):
                yield name.lstrip("-"), value
    if any(prefix in text for prefix in _PREFIXES):
        yield from (("", token) for token in re.findall(_TOKENS, text))
    if ("://" in text and "@" in text) or "authorization:" in lower or "x-api-key:" in lower or "wandb login" in text:
        for groups in re.findall(_CARRIED, text):
            if is_literal("", value := "".join(groups)):
                yield "", value
