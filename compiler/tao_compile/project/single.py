"""One run given by arguments. It still takes its user, profiles, overlays and ignored rules from the project."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, Span, argument, by_cause, error, refuse
from tao_compile.model.inputs import layer, user_name, workload_of
from tao_compile.model.request import Kind, Named, Request
from tao_compile.pipeline import Compiled, compile_run
from tao_compile.project.layout import BASE, find_project
from tao_compile.rules import require_rules
from tao_compile.rules.kubernetes.credentials import credentials_in
from tao_compile.rules.kubernetes.secrets import INLINE_CREDENTIAL
from tao_compile.source.dump import to_yaml
from tao_compile.source.files import Sources
from tao_compile.source.interpolate import resolve_recipe
from tao_compile.source.overrides import Override, parse_override

if TYPE_CHECKING:
    from tao_compile.project.definition import Run


class Arguments(NamedTuple):
    recipe: str | None = None
    overrides: Sequence[str] = ()
    infra: str | None = None
    profile: str | None = None
    overlays: Sequence[str] = ()
    user: str | None = None
    name: str | None = None
    raycluster: bool = False
    ignore: Sequence[str] = ()
    kind: Kind = "train"
    attempt: int = 1
    resume: str | None = None


def _named(value: str | None, flag: str = "") -> Named | None:
    return None if value is None else Named(value, argument(f"{flag} {value}".strip()))


def _only(runs: Sequence["Run"], at: Span) -> "Run":
    if len(runs) > 1:
        fix = f"Name one of its points, such as `{runs[0].name}`."
        raise refuse("unknown-name", at, f"`{runs[0].key}` is a matrix of {len(runs)} runs", fix)
    return runs[0]


def _varied(run: Request, asked: Request, arguments: Arguments) -> Request:
    """One of the project's runs, with the command line's overlays and overrides."""
    for flag in ("infra", "user", "name", "raycluster", "attempt", "resume"):
        if getattr(arguments, flag) != Arguments._field_defaults[flag]:
            message = f"`{run.name}` is one of the project's runs, and takes this from tao.yaml"
            raise refuse("invalid-value", argument(f"--{flag}"), message, "Set it there, or name the recipe's file.")
    return run._replace(
        kind=run.kind if asked.kind == "train" else asked.kind,
        overlays=asked.overlays,
        overrides=run.overrides + asked.overrides,
        ignore=run.ignore | asked.ignore,
    )


def request_for(sources: Sources, arguments: Arguments) -> Request:
    require_rules(arguments.ignore)
    overrides = []
    problems: list[Diagnostic] = []
    for text in arguments.overrides:
        try:
            overrides.append(parse_override(text, argument(text)))
        except Refusal as refusal:
            problems += refusal.diagnostics
    if problems:
        raise Refusal(*problems)
    if arguments.profile is not None:
        overrides.append(
            Override("++", ("infra", "profile"), arguments.profile, argument(f"--profile {arguments.profile}"))
        )
    request = Request(
        at=argument(arguments.recipe or "tao-compile"),
        recipe=_named(arguments.recipe),
        infra=_named(arguments.infra, "--infra"),
        name=arguments.name,
        kind=arguments.kind,
        user=user_name(arguments.user) if arguments.user else None,
        overlays=tuple(Named(name, argument(f"--overlay {name}")) for name in arguments.overlays),
        overrides=tuple(overrides),
        raycluster=arguments.raycluster,
        attempt=arguments.attempt,
        resume=_named(arguments.resume, "--resume"),
        ignore=frozenset(arguments.ignore),
    )
    if not (path := find_project(sources.root)):
        return request
    from tao_compile.project.definition import load_project

    project = load_project(sources, path)
    if arguments.recipe and not sources.exists(arguments.recipe) and (runs := project.named(arguments.recipe)):
        return _varied(project.requests(_only(runs, request.at))[BASE], request, arguments)
    return request._replace(
        project=project.folder,
        user=request.user or project.user,
        ignore=request.ignore | project.ignore,
        crds=project.crds,
    )


def compile_single(arguments: Arguments, folder: str | os.PathLike[str] = ".") -> Compiled:
    sources = Sources(os.fspath(folder))
    try:
        compiled = compile_run(sources, request_for(sources, arguments))
    except Refusal as refusal:
        compiled = Compiled(list(refusal.diagnostics), {})
    name = compiled.plan.name if compiled.plan else arguments.name
    return compiled._replace(
        diagnostics=by_cause(one._replace(runs=(name,) if name else ()) for one in compiled.diagnostics)
    )


def resolved_text(arguments: Arguments, as_json: bool) -> str:
    """The recipe alone. A TAO spec keeps its interpolations, which are TAO's to resolve."""
    sources = Sources(".")
    request = request_for(sources, arguments)
    recipe, _, problems = layer(sources, request)
    if problems:
        raise Refusal(*problems)
    is_tao = workload_of(recipe) == "tao"
    data = recipe.data if is_tao else resolve_recipe(recipe, request.user).data
    if INLINE_CREDENTIAL not in request.ignore and (leaks := [*credentials_in(recipe, data)]):
        raise Refusal(*(error(INLINE_CREDENTIAL, leak.places[0], leak.message, leak.fix) for leak in leaks))
    return (
        json.dumps(data, indent=2, ensure_ascii=False, default=repr) + "\n"
        if as_json
        else to_yaml(data, escape=not is_tao)
    )
