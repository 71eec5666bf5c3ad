"""Options and printing that several commands share."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tao_compile.diagnostics import Diagnostic, Span, has_errors
from tao_compile.project.layout import find_project

if TYPE_CHECKING:
    from tao_compile.project.single import Arguments

Item = TypeVar("Item")
Decorated = TypeVar("Decorated", bound=Callable[..., Any])
_PROGRESS_FROM = 200  # runs; fewer are done before a bar could be read

strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")
ignore_option = click.option("--ignore", multiple=True, metavar="RULE", help="Switch a rule off. Repeatable.")
words_argument = click.argument("words", nargs=-1, metavar="[RECIPE [OVERRIDE]...]", type=click.Path(readable=False))
user_option = click.option("--user", metavar="NAME", help="The value of ${user:}. Default: the project's.")
overlay_option = click.option(
    "--overlay", "overlays", multiple=True, metavar="NAME", help="Apply an overlay. Repeatable."
)


def _run_id(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", value):
        raise click.BadParameter("give a run's id, such as qwen3-grpo-1a2b3c4d")
    return value


def run_options(function: Decorated) -> Decorated:
    """The arguments that describe one run."""
    options = (
        words_argument,
        click.option(
            "--infra", type=click.Path(readable=False), help="The infra file, unless the recipe has `infra:`."
        ),
        click.option("--profile", metavar="NAME", help="The hardware profile, over the infra file's."),
        overlay_option,
        user_option,
        click.option(
            "--name", metavar="NAME", help="The run's name. Default: its inline cluster's, else the recipe's."
        ),
        click.option("--raycluster", is_flag=True, help="Submit to a long-lived RayCluster."),
        click.option("--attempt", type=click.IntRange(1), default=1, help="Raise it to run the same thing again."),
        click.option("--resume", metavar="ID", callback=_run_id, help="Carry on in an earlier run's folder."),
        click.option("--probe", is_flag=True, help="The two-node NCCL probe, on this run's image and profile."),
        click.option("--dev-pod", is_flag=True, help="The user's dev pod. Needs no recipe."),
        ignore_option,
        strict_option,
    )
    for option in reversed(options):
        function = option(function)
    return function


def run_arguments(words: Sequence[str], probe: bool = False, dev_pod: bool = False, **options: Any) -> "Arguments":
    from tao_compile.project.single import Arguments

    if probe and dev_pod:
        raise click.UsageError("Choose --probe or --dev-pod.")
    has_recipe = bool(words) and (os.path.exists(words[0]) or not re.match(r"~|[+\w.]+=", words[0]))
    if not has_recipe and not (probe or dev_pod):
        raise click.UsageError("Missing argument 'RECIPE'.")
    recipe, overrides = (words[0], words[1:]) if has_recipe else (None, words)
    return Arguments(recipe, overrides, kind="probe" if probe else "dev" if dev_pod else "train", **options)


def project_file() -> str:
    if path := find_project():
        return path
    raise click.UsageError("There is no tao.yaml here or above. Start one with `tao-compile init`, or name a recipe.")


def seen_from_here(diagnostics: Iterable[Diagnostic], project: str) -> list[Diagnostic]:
    """A project's paths are relative to its folder, which may be above this one."""
    folder = os.path.dirname(project)

    def moved(span: Span) -> Span:
        return (
            span
            if span.file.startswith(("<", "/"))
            else span._replace(file=os.path.relpath(os.path.join(folder, span.file)))
        )

    return [
        one._replace(at=moved(one.at), related=tuple(map(moved, one.related))) if folder else one for one in diagnostics
    ]


def progress(items: Iterable[Item], count: int) -> Iterator[Item]:
    if count < _PROGRESS_FROM or not sys.stderr.isatty():
        yield from items
        return
    with click.progressbar(items, count, label="Compiling", file=sys.stderr, show_pos=True, update_min_steps=10) as bar:
        yield from bar


def show(diagnostics: Sequence[Diagnostic]) -> None:
    if diagnostics:
        from tao_compile.diagnostics.text import as_text

        click.echo(as_text(diagnostics), err=True, color=False if os.environ.get("NO_COLOR") else None)


def stop_if_failed(diagnostics: Sequence[Diagnostic], strict: bool = False) -> None:
    if has_errors(diagnostics) or (strict and diagnostics):
        raise click.exceptions.Exit(1)
