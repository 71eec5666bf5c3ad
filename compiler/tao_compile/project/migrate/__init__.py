"""`import`: an nrl-k8s pair becomes a run with a short infra file. Both are compiled, and compared."""

import os
import re
from typing import NamedTuple

import yaml

from tao_compile.diagnostics import Diagnostic, Refusal, Span, argument, by_cause, refuse
from tao_compile.model.request import Request
from tao_compile.names import dns_name
from tao_compile.pipeline import Compiled, compile_run
from tao_compile.plan import Plan
from tao_compile.project.definition import load_project
from tao_compile.project.editing import read_text, replace_file, with_value
from tao_compile.project.layout import PROJECT_FILES, find_project
from tao_compile.project.migrate.shorten import Drafts, Shortener
from tao_compile.project.migrate.text import ANY_USER, infra_text
from tao_compile.project.migrate.view import Difference, differences, view_of
from tao_compile.project.single import Arguments, request_for
from tao_compile.rules.kubernetes.secrets import INLINE_CREDENTIAL
from tao_compile.values import Json, present


class Imported(NamedTuple):
    run: str
    project: str
    path: str
    text: str
    infra: Json
    kept_because: str  # why the pod specs stay inline, if they had to
    differences: list[Difference]
    diagnostics: list[Diagnostic]  # of the new run


def _plan_of(compiled: Compiled) -> Plan:
    """A run with errors can still be compared. A credential must not be copied, or printed as a difference."""
    errors = [found for found in compiled.diagnostics if found.severity == "error"]
    if not compiled.plan or any(found.rule == INLINE_CREDENTIAL for found in errors):
        raise Refusal(*errors)
    return compiled.plan


def _with_run(project: str, request: Request, entry: Json) -> str:
    """The project file's new text."""
    if not os.path.exists(project):
        return yaml.safe_dump(present(user=request.user, runs={request.name: entry}), sort_keys=False)
    loaded = load_project(Drafts("."), project)
    if any(request.name in (run.name.lower(), run.key.lower()) for run in loaded.runs):
        at = Span(project)
        raise refuse("run-name", at, f"there is a run `{request.name}` already", "Choose another with `--name`.")
    if loaded.user not in (None, request.user):
        message = f"the project's runs are compiled for the user `{loaded.user}`"
        raise refuse("invalid-value", loaded.config.span("user"), message, "Leave out `--user`.")
    text = with_value(read_text(project), ("runs", request.name), entry)
    if text and request.user and not loaded.user:
        if loaded.runs:  # they would get an owner, and so a new id
            message = "giving the project a user would start its other runs again"
            raise refuse("invalid-value", Span(project), message, "Add `user:` yourself, once that is safe.")
        text = with_value(text, ("user",), request.user)
    if text is None:
        raise refuse(
            "invalid-value", Span(project), "a run cannot be added to this file", "Write `runs:` as a plain map."
        )
    return text


def _write(path: str, text: str, project: str, project_text: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "xb") as file:
            file.write(text.encode())
        if not os.path.exists(project):
            from tao_compile.project.starter import add_attributes

            add_attributes(os.path.dirname(project))
        replace_file(project, project_text)
    except OSError as problem:
        message = f"cannot write `{problem.filename}`: {problem.strerror}"
        raise refuse("output-io", argument(path), message, "Choose another place with `--output`.") from None


def import_pair(arguments: Arguments, output: str | None, exact: bool, write: bool) -> Imported:
    assert arguments.recipe and arguments.infra
    name = arguments.name or dns_name(re.sub(r"(\.infra)?\.\w+$", "", os.path.basename(arguments.infra)), 63)
    project = find_project() or PROJECT_FILES[0]
    folder = os.path.dirname(project)
    path = output or os.path.join(folder, "infra", f"{name}.yaml")
    if os.path.lexists(path):
        raise refuse("output-not-ours", argument(path), f"`{path}` exists", "Choose another with `--output`.")
    drafts = Drafts(".")
    request = request_for(drafts, arguments._replace(name=name, profile=None))._replace(committed=True)
    original = _plan_of(compile_run(drafts, request))
    if original.inputs.workload != "nemo-rl":
        raise refuse("unknown-recipe", request.at, "this is no NeMo-RL recipe", "A TAO spec needs no import.")
    entry = {key: os.path.relpath(file, folder or ".") for key, file in (("recipe", arguments.recipe), ("infra", path))}
    project_text = _with_run(project, request, entry | present(raycluster=arguments.raycluster or None))

    shortener = Shortener(drafts, _plan_of(compile_run(drafts, request._replace(user=request.user and ANY_USER))))
    infra, kept_because = shortener.shortest(arguments.profile, exact)
    text = infra_text(infra)
    compiled = drafts.compile(request._replace(overrides=()), text, path)
    found = [*differences(view_of(original), view_of(_plan_of(compiled)))]
    if write:
        _write(path, text, project, project_text)
    return Imported(name, project, path, text, infra, kept_because, found, by_cause(compiled.diagnostics))
