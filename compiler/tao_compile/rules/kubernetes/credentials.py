"""Credentials that are written where Git, the output or Ray's dashboard would show them."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.secrets import is_literal, names_credential, secrets_in
from tao_compile.source.config import Config
from tao_compile.values import Json, KeyPath, dig

_SHORTEST_TEXT = 12  # that can hold a name and a value


class Leak(NamedTuple):
    path: KeyPath
    name: str
    value: str
    row: int | None = None  # within a longer text


def _name_of(data: Any, key: Any, path: KeyPath) -> Any:
    """An `env` entry is named by its neighbour, and an argument by the flag before it."""
    if type(data) is list:
        flag = data[key - 1] if key else None
        return flag if type(flag) is str and flag.startswith("--") and "=" not in flag else ""
    return str(data.get("name") or path[-1]) if path else key


def _literal(name: str, written: str | int, resolved: object) -> str | None:
    text = resolved if "${" in str(written) and type(resolved) is str else str(written)
    return text if (type(written) is str or "passw" in name.lower()) and is_literal(name, text) else None


def _scan(data: Any, path: KeyPath, resolved: Json, leaks: list[Leak]) -> None:
    is_list = type(data) is list
    for key, value in enumerate(data) if is_list else data.items():
        kind = type(value)
        if kind is dict or kind is list:
            _scan(value, (*path, key), resolved, leaks)
        elif kind is str or kind is int:
            name: Any = _name_of(data, key, path) if is_list or key == "value" else key
            if names_credential(name) and (text := _literal(name, value, dig(resolved, (*path, key)))):
                leaks.append(Leak((*path, key), name.lstrip("-"), text))
            elif kind is str and len(value) >= _SHORTEST_TEXT:
                for inner, secret in secrets_in(value):
                    leaks.append(Leak((*path, key), inner, secret, value.count("\n", 0, value.find(secret))))


def _span(config: Config, leak: Leak) -> Span:
    if leak.row is None:
        return config.span(leak.path)
    return config.span_within(leak.path, leak.row, leak.value)


def _masked(span: Span, secrets: Iterable[str]) -> Span:
    """The span with a star for each character of a secret, so that columns hold."""
    text = span.text
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "*" * len(secret))
    return span._replace(text=text)


def _leaks(plan: Plan) -> list[tuple[Config, Leak]]:
    profile = plan.profile.config
    configs = [plan.infra, plan.inputs.recipe, profile.with_data({"network": profile.data.get("network")})]
    found = []
    for config in configs if plan.inputs.request.kind == "train" else configs[::2]:
        leaks: list[Leak] = []
        _scan(config.data, (), plan.recipe.data if config is plan.inputs.recipe else {}, leaks)
        found += [(config, leak) for leak in leaks]
    return found


def _fix(in_recipe: bool, leak: Leak) -> str:
    name = leak.name.rpartition(".")[2]
    variable = name.upper().replace("-", "_") if name.replace("-", "_").isidentifier() else "NAME"
    stored = f"Keep it in a Secret, and add `{variable}: {{name: SECRET}}` to `launch.secretEnv`"
    if name.isupper() and "env_vars" not in leak.path:
        return f"{stored}. Then remove it here, and revoke it if it was ever committed."
    if {"entrypoint", "pre_commands", "post_commands", "command"} & {*leak.path[-2:]} and leak.row is not None:
        use = f'write `"${variable}"` here'
    elif in_recipe and not {"args", "execution"} & {*leak.path}:
        use = f"write `${{oc.env:{variable}}}` here"
    else:
        use = "have the program read that variable"
    return f"{stored}. Then {use}, and revoke it if it was ever committed."


def inline_credential(plan: Plan) -> Findings:
    """A credential in a recipe, an infra file, a script or an argument ends up in Git, in the output and in logs.

    It is recognised by its name (`HF_TOKEN`, `api_key`, `--password`), by a known form (`hf_...`, `nvapi-...`), or as
    a URL's password or signature; as a variable's fallback too. Public placeholders (`tlt_encode`, `nvidia_tao`,
    `dummy`, `dummy_key`) and references to variables are not credentials, and nor are keys such as `pad_token` or
    `output_key`.

    Keep it in a Secret, and name that in `launch.secretEnv`. A recipe reads the variable with `${oc.env:NAME}`.
    """
    yield from _findings(_leaks(plan), plan.inputs.recipe)
    for index, _ in enumerate(plan.action.execution.get("supporting_files", ()) if plan.action else ()):
        yield from _in_supporting_file(plan, index)


def credentials_in(recipe: Config, resolved: Json) -> Findings:
    """The same for a recipe alone."""
    leaks: list[Leak] = []
    _scan(recipe.data, (), resolved, leaks)
    return _findings([(recipe, leak) for leak in leaks], recipe)


def _findings(leaks: list[tuple[Config, Leak]], recipe: Config) -> Findings:
    seen = set()
    for config, leak in leaks:
        span = _span(config, leak)
        if (span.file, span.line, leak.value) in seen:
            continue
        seen.add((span.file, span.line, leak.value))
        at = _masked(span, (other.value for _, other in leaks))
        if leak.value not in span.text:  # escaped, folded or interpolated: the line cannot be masked
            at = at._replace(text="")
        what = f"`{leak.name}` is a credential" if leak.name else "this is a credential"
        yield Finding(f"{what}, written in plain text", _fix(config is recipe, leak), (at,))


def _in_supporting_file(plan: Plan, index: int) -> Findings:
    assert plan.action
    key = ("supporting_files", index)
    for content in plan.main.files.values():
        data = content.encode() if isinstance(content, str) else content
        # They are programs, in which a name proves little: only a credential's own form counts.
        is_this = sha256(data).hexdigest() == plan.action.execution.get((*key, "sha256"))
        if is_this and any(not name for name, _ in secrets_in(data.decode(errors="replace"))):
            fix = "Read it from a variable, and name its Secret in `launch.secretEnv`."
            yield Finding("this file holds a credential", fix, (plan.action.execution.span((*key, "source")),))


RULES = (inline_credential,)
