"""Recognises credentials: by the name that they are given, or by their own form."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tao_compile.diagnostics.credentials import SERVICES

INLINE_CREDENTIAL = "inline-credential"
# The last word of a name, and the words before it that make it a credential's. `output_key` is not one.
_QUALIFIERS = {
    "key": {
        *SERVICES.split(),
        *["api", "secret", "access", "private", "encryption", "license", "account", "signing", "auth"],
    },
    "token": {
        *SERVICES.split(),
        *["api", "secret", "access", "auth", "bearer", "session", "refresh", "tracking", "bot", "registry", "git"],
    },
    "secret": {"client", "api", "app", "jwt", "webhook", "signing", "oauth", "shared", "key"},
}
_ALONE = {"password", "passwd", "passphrase", "apikey", "secretkey", "accesskey", "authtoken"}
_IF_RANDOM = {"token", "secret", "pass", "pwd"}  # `pad_token` and `tls_secret` are not, so the value must look like one
_FILE = r"[a-z0-9_.-]++(/[a-z0-9_.-]*+)+|[\w.-]+\.(json|jsonl|txt|pem|key|env|yaml|csv|parquet)|id_(rsa|ecdsa|ed25519)"
_PLACEHOLDERS = {
    *("tlt_encode", "nvidia_tao", "nvidia_tlt", "dummy", "dummy_key"),  # public, in TAO's and NeMo-RL's own files
    *("empty", "none", "null", "true", "false", "unset", "unused", "changeme", "redacted", "placeholder", "todo"),
    *("always", "never", "missing", "value", "token", "test", "local", "token_abc123"),  # the last is vLLM's example
}
_STAND_INS = ("dummy", "fake", "your_", "xxx", "***", "not_", "no_", "sk_no_")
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
    r"|://\S{1,2000}?[?&](?:sig|X-Amz-Signature)=([\w%+/=-]{20,})|://hooks\.slack\.com/services/\w+/\w+/(\w{20,})"
)
_CARRIERS = ("authorization:", "x-api-key:", "wandb login", "sig=", "signature=", "hooks.slack.com")
_FALLBACK = r"""\$\{(?:oc\.env:(\w+), *|(\w+):?[-=])["']?([^\s"'}]+)"""
_HINTS = ("key", "token", "secret", "pass", "pwd")


def _last_words(name: str) -> tuple[str, str]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("-", "_").replace(".", "_").split("_")
    *_, before, last = ["", *(words[:-1] if words[-3:] == ["access", "key", "id"] else words)]
    return before, last


@lru_cache(maxsize=8192)
def names_credential(name: object) -> bool:
    """Whether it may. `is_literal` looks at the value."""
    if not any(hint in str(name).lower() for hint in _HINTS):
        return False
    before, last = _last_words(str(name))
    return last in _ALONE or last in _IF_RANDOM or before in _QUALIFIERS.get(last, ())


def _looks_random(value: str) -> bool:
    runs = re.findall("[A-Za-z0-9]{16,}", value) if " " not in value else ()
    return any(2 <= sum(map(str.isdigit, run)) < len(run) for run in runs)


def is_literal(name: str, value: str) -> bool:
    """Whether this could be the credential itself, rather than a reference to it, a path, a placeholder or prose."""
    plain = value.lower().replace("-", "_")
    if len(value) < 4 or plain in _PLACEHOLDERS or plain.startswith(_STAND_INS):
        return False
    if (
        value.startswith(("$", "\\$", "`", "/", "./", "~/", "<", "{", "[", "--", "???"))
        or "${" in value
        or "$(" in value
    ):
        return False
    before, last = _last_words(name)
    if last in _IF_RANDOM and before not in _QUALIFIERS.get(last, ()):
        return _looks_random(value) or (last == "token" and re.fullmatch("[0-9a-f-]{32,}", value) is not None)
    if name and last not in _ALONE and re.fullmatch(_FILE, value):
        return False
    if before in SERVICES.split() and last == "key" and len(value) < 20 and re.fullmatch("[a-z_-]+", value):
        return False  # a column or a metric: no service gives out such a key
    is_variable = value.isupper() and names_credential(value)
    return not is_variable and value.count(" ") < 3


def is_credential(name: str, value: str) -> bool:
    return names_credential(name) and is_literal(name, value)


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
            if is_given and is_credential(name, value):
                yield name.lstrip("-"), value
    for in_recipe, in_shell, value in re.findall(_FALLBACK, text) if "${" in text else ():
        name = in_recipe or in_shell
        if re.match(_TOKENS, value) or is_credential(name, value):
            yield name, value
    if any(prefix in text for prefix in _PREFIXES):
        yield from (("", token) for token in re.findall(_TOKENS, text))
    if ("://" in text and "@" in text) or any(word in lower for word in _CARRIERS):
        for groups in re.findall(_CARRIED, text):
            if is_literal("", value := "".join(groups)):
                yield "", value
