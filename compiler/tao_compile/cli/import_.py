import re
from typing import Any

import click

from tao_compile.cli.common import show, user_option
from tao_compile.diagnostics import Refusal, by_cause, has_errors


def _run_name(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?", value):
        raise click.BadParameter("give lower-case letters, digits and `-`")
    return value


@click.command("import", short_help="Turn an nrl-k8s recipe and infra file into a run.")
@click.argument("recipe", type=click.Path(readable=False))
@click.option(
    "--infra", required=True, type=click.Path(readable=False), help="The nrl-k8s infra file. It is only read."
)
@click.option("--profile", metavar="NAME", help="The hardware profile. Default: the closest.")
@click.option("--name", metavar="NAME", callback=_run_name, help="The run's name. Default: the infra file's.")
@user_option
@click.option("--raycluster", is_flag=True, help="The run submits to a long-lived RayCluster.")
@click.option("--output", "-o", type=click.Path(), help="The new infra file. Default: infra/NAME.yaml.")
@click.option("--exact", is_flag=True, help="Keep the pod specs as they were written.")
@click.option("--dry-run", is_flag=True, help="Print the new infra file, and write nothing.")
def command(output: str | None, exact: bool, dry_run: bool, **run: Any) -> None:
    """Write a short, profile-based infra file, and add the run to tao.yaml, which is made if there is none.

    Both infra files are compiled, and all that differs is printed. No file is overwritten.

    \b
    Examples:
      tao-compile import grpo.yaml --infra grpo.gb300.infra.yaml --user researcher
    """
    from tao_compile.project.migrate import import_pair
    from tao_compile.project.migrate.report import as_text
    from tao_compile.project.single import Arguments

    try:
        imported = import_pair(Arguments(**run), output, exact, write=not dry_run)
    except Refusal as refusal:
        show(by_cause(refusal.diagnostics))
        raise click.exceptions.Exit(1) from None
    show(imported.diagnostics)
    click.echo(as_text(imported), err=dry_run)
    if dry_run:
        click.echo(imported.text, nl=False)
    else:
        then = "Fix the errors above, then run" if has_errors(imported.diagnostics) else "Next:"
        click.echo(f"Added the run `{imported.run}` to {imported.project}. {then} `tao-compile build`.", err=True)
