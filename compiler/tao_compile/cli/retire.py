import click

from tao_compile.cli.common import project_file, seen_from_here, show
from tao_compile.diagnostics import Refusal, by_cause

_RUNS_LISTED = 20


@click.command("retire", short_help="Remove finished runs from tao.yaml and out/.")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
def command(runs: tuple[str, ...]) -> None:
    """Remove runs from tao.yaml, keeping its comments, and from out/. A rebuilt cluster would run them again.

    RUN may be a whole matrix, or some of its points. Nothing on the cluster changes.

    \b
    Examples:
      tao-compile retire qwen3-grpo
      tao-compile retire sweep-lr-1e-6
    """
    from tao_compile.project.retire import retire

    project = project_file()
    try:
        retired = retire(project, runs)
    except Refusal as refusal:
        show(seen_from_here(by_cause(refusal.diagnostics), project))
        raise click.exceptions.Exit(1) from None
    names = ", ".join(retired.runs) if len(retired.runs) <= _RUNS_LISTED else f"{len(retired.runs)} runs"
    then = "`tao-apply prune` deletes what has finished, and `tao-apply cancel` stops what has not"
    click.echo(f"Retired {names}. After the merge, {then}.", err=True)
    for run_id in retired.cancelled:
        click.echo(f"{run_id} has `onReplace: cancel`, so the merge stops it if it still runs.", err=True)
    if retired.teardown:
        click.echo("These are long-lived, and stay until they are deleted. After the merge:", err=True)
        click.echo("\n".join(retired.teardown))
