from typing import Any

import click

from tao_compile.cli.common import (
    progress,
    project_file,
    run_arguments,
    run_options,
    seen_from_here,
    show,
    stop_if_failed,
)
from tao_compile.diagnostics import Diagnostic
from tao_compile.diagnostics.reports import REPORTS


def _check_project(ignore: tuple[str, ...]) -> list[Diagnostic]:
    from tao_compile.project.builder import build_project
    from tao_compile.project.outcome import Options

    project = project_file()
    return seen_from_here(
        build_project(project, Options(write=False, progress=progress, ignore=ignore)).diagnostics, project
    )


@click.command("check", short_help="Check the project, or one run. Writes nothing.")
@run_options
@click.option("--report", type=click.Choice(list(REPORTS)), help="Write the diagnostics to stdout in this format.")
def command(report: str | None, strict: bool, **run: Any) -> None:
    """Check one run; or, with no recipe, the project, and that out/ is up to date. Writes nothing.

    \b
    Examples:
      tao-compile check
      tao-compile check qwen3-grpo --profile h100
      tao-compile check grpo.yaml cluster.num_nodes=8 --infra site.yaml --profile h100
      tao-compile check --report json
    """
    if any(value for key, value in run.items() if key not in ("ignore", "attempt")) or run["attempt"] != 1:
        arguments = run_arguments(**run)
        from tao_compile.project.single import compile_single

        diagnostics = compile_single(arguments).diagnostics
    else:
        diagnostics = _check_project(run["ignore"])
    if report:
        click.echo(REPORTS[report](diagnostics))
    elif diagnostics:
        show(diagnostics)
    else:
        click.echo("No problems found.", err=True)
    stop_if_failed(diagnostics, strict)
