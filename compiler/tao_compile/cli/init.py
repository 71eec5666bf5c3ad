import os
from typing import Any

import click

from tao_compile.cli.common import seen_from_here, show, stop_if_failed
from tao_compile.diagnostics import Refusal


@click.command("init", short_help="Start a project.")
@click.argument("folder", default=".", type=click.Path(file_okay=False))
@click.option("--workload", type=click.Choice(["nemo-rl", "tao"]), default="nemo-rl", show_default=True)
@click.option("--profile", default="h100", show_default=True, metavar="NAME", help="The hardware profile.")
@click.option("--user", metavar="NAME", help="The owner of the runs, and the value of ${user:}.")
@click.option("--gitops", type=click.Choice(["argocd", "flux", "none"]), default="none", show_default=True)
@click.option("--repo-url", metavar="URL", help="Your repository's Git URL, which Argo CD needs.")
@click.option("--hook-repo", metavar="URL", help="Have pre-commit install tao-compile from here. Default: use PATH.")
@click.option("--hook-rev", metavar="REV", help="The tag or commit to install, with --hook-repo.")
def command(folder: str, **choices: Any) -> None:
    """Write tao.yaml, a recipe, an infra file, editor schemas, the pre-commit hook and .gitattributes, then build.

    \b
    Examples:
      tao-compile init
      tao-compile init training --workload tao --profile gb300 --gitops flux
    """
    if choices["gitops"] == "argocd" and not choices["repo_url"]:
        raise click.UsageError("--gitops argocd needs --repo-url.")
    if bool(choices["hook_repo"]) != bool(choices["hook_rev"]):
        raise click.UsageError("--hook-repo and --hook-rev go together.")
    from tao_compile.project.builder import build_project
    from tao_compile.project.definition import has_credentials
    from tao_compile.project.layout import PROJECT_FILES
    from tao_compile.project.outcome import Options
    from tao_compile.project.starter import Choices, start_project

    if any(has_credentials(choices[key] or "") for key in ("repo_url", "hook_repo")):
        raise click.UsageError("Give URLs without a user name or a token: they are written to files that you commit.")
    try:
        written = start_project(folder, Choices(**choices))
    except Refusal as refusal:
        show(refusal.diagnostics)
        raise click.exceptions.Exit(1) from None
    click.echo("\n".join(f"wrote  {path}" for path in written), err=True)
    project = os.path.join(folder, PROJECT_FILES[0])
    diagnostics = seen_from_here(build_project(project, Options(write=True)).diagnostics, project)
    show(diagnostics)
    stop_if_failed(diagnostics)
    click.echo("Built out/. Next: describe your cluster in infra/site.yaml, and run `pre-commit install`.", err=True)
