"""What `explain` prints: a rule's page, or a value with every layer that set it."""

from collections.abc import Sequence
from typing import Any

from tao_compile.diagnostics import Refusal, argument, refuse
from tao_compile.diagnostics.credentials import masked_line
from tao_compile.diagnostics.hints import choose
from tao_compile.diagnostics.text import printable
from tao_compile.model.infra import resolve_infra
from tao_compile.model.inputs import layer
from tao_compile.model.request import Named, Request
from tao_compile.pipeline import compile_run
from tao_compile.plan import PENDING_DIGEST
from tao_compile.project.definition import load_project
from tao_compile.project.layout import BASE
from tao_compile.rules.pages import pages
from tao_compile.source.config import Config, spelled
from tao_compile.source.files import Sources
from tao_compile.values import ABSENT, KeyPath, dig, dotted, key_path


def rule_list() -> str:
    summaries = {name: " ".join(page.partition("\n\n")[0].split()) for name, page in sorted(pages().items())}
    width = max(map(len, summaries))
    return "\n".join(f"{name:<{width}}  {summary}" for name, summary in summaries.items())


def rule_page(name: str) -> str:
    known = pages()
    if name not in known:
        fix = f"{choose(name, known)} `tao-compile explain` lists the rules; for a run's value, add its key."
        raise refuse("unknown-name", argument(name), f"there is no rule `{name}`", fix)
    return f"{name}\n\n{known[name]}"


def project_request(sources: Sources, path: str, name: str, overlays: Sequence[str]) -> Request:
    project = load_project(sources, path)
    if not (run := next((run for run in project.runs if run.name == name), None)):
        points = [run.name for run in project.runs if run.key == name]
        message = f"`{name}` is a matrix of {len(points)} runs" if points else f"there is no run `{name}`"
        fix = f"Name one, such as `{points[0]}`." if points else choose(name, [run.name for run in project.runs])
        raise refuse("unknown-name", argument(name), message, fix)
    named = tuple(Named(overlay, argument(f"--overlay {overlay}")) for overlay in overlays)
    return project.requests(run)[BASE]._replace(overlays=named)


def _config(sources: Sources, request: Request, section: str) -> Config:
    """As the pod sees it; or as layered, if the run's faults do not let it get that far."""
    compiled = compile_run(sources, request)
    if compiled.plan and section != "tao":
        action = compiled.plan.action
        if section == "infra" or not action or action.form == "spec" or section not in action.settings.data:
            return compiled.plan.infra if section == "infra" else compiled.plan.recipe
    layered = layer(sources, request)
    if layered.problems and not layered.recipe.layers:
        raise Refusal(*layered.problems)
    return resolve_infra(layered.infra, request.user) if section == "infra" else layered.recipe


def _shown(path: KeyPath, value: Any) -> str:
    """On one line, with credentials hidden."""
    if type(value) is dict:
        items = [f"{key}: {_shown((*path, key), item)}" for key, item in value.items()]
        return f"{{{', '.join(items)}}}"
    if type(value) is list:
        return f"[{', '.join(_shown(path, item) for item in value)}]"
    prefix = f"{path[-1]}: "
    lines = spelled(value).splitlines() or ['""']
    return "\\n".join(printable(masked_line(prefix + line).removeprefix(prefix)) for line in lines)


def _account(config: Config, path: KeyPath, name: str) -> list[str]:
    value, history = dig(config.data, path, ABSENT), config.history(path)
    if type(value) is dict and value:
        return [line for key in value for line in _account(config, (*path, key), f"{name}.{key}")]
    lines = [f"{name} is not set" if value is ABSENT else f"{name} = {_shown(path, value)}"]
    width = max((len(span.place) for span, _ in history), default=0)
    lines += [f"  {span.place:<{width}}  {_shown(path, held)}" for span, held in history]
    written = history[-1][1] if history else ABSENT
    if value is not ABSENT and repr(written) != repr(value) and "${" not in str(written) and written != "???":
        lines.append("  set by tao-compile")
    return [printable(line) for line in lines]


def value_history(sources: Sources, request: Request, key: str) -> str:
    """A value, then what each layer made it, lowest first. A map is shown key by key."""
    asked = key_path(key)
    section = str(asked[0]) if asked else ""
    config = _config(sources, request, section)
    path = asked[1:] if section == "infra" else asked
    if not asked or (dig(config.data, path, ABSENT) is ABSENT and not config.history(path)):
        depth = next((depth for depth in range(len(path)) if dig(config.data, path[: depth + 1], ABSENT) is ABSENT), 0)
        siblings = dig(config.data, path[:depth])
        fix = (
            choose(path[depth], siblings)
            if path and type(siblings) is dict and siblings
            else "Name a key, such as `cluster`."
        )
        raise refuse("unknown-key", argument(key), f"nothing sets `{key}` for this run", fix)
    return "\n".join(_account(config, path, dotted(asked))).replace(PENDING_DIGEST, "<digest>")
