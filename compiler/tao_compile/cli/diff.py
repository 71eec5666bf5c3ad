import json

import click

from tao_compile.cli.common import progress, project_file, seen_from_here, show
from tao_compile.diagnostics import Refusal


@click.command("diff", short_help="Show what starts, stops and changes against a Git revision.")
@click.argument("revision", default="HEAD", metavar="[REV]")
@click.option("--markdown", is_flag=True, help="Print Markdown that fits a pull-request comment.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(revision: str, markdown: bool, as_json: bool) -> None:
    """Compare the project with out/ as it was committed at REV (default: HEAD). Writes nothing.

    `main...` is the commit at which this branch left main.

    \b
    Examples:
      tao-compile diff
      tao-compile diff origin/main... --markdown
    """
    if markdown and as_json:
        raise click.UsageError("Choose --markdown or --json.")
    from tao_compile.project.git import GitError
    from tao_compile.project.review import compare_with
    from tao_compile.project.review.markdown import as_markdown
    from tao_compile.project.review.text import as_text

    project = project_file()
    try:
        report, problems = compare_with(revision, project, progress)
    except GitError as problem:
        raise click.UsageError(f"Cannot compare: {problem}.") from None
    except Refusal as refusal:
        report, problems = None, list(refusal.diagnostics)
    if report is None:
        show(seen_from_here(problems, project))
        raise click.exceptions.Exit(1)
    click.echo(json.dumps(report, indent=2) if as_json else as_markdown(report) if markdown else as_text(report))
