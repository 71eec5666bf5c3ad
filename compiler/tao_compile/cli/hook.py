import os

import click

from tao_compile.cli.common import progress, project_file, seen_from_here, show, stop_if_failed, strict_option
from tao_compile.diagnostics import Diagnostic, has_errors
from tao_compile.project.layout import find_project


def _diagnostics(project: str, write: bool, allow_restarts: bool) -> list[Diagnostic]:
    from tao_compile.project.builder import build_project
    from tao_compile.project.hook import Index
    from tao_compile.project.outcome import Options

    result = build_project(project, Options(write, progress=progress))
    faults: list[Diagnostic] = []
    if not has_errors(result.diagnostics):
        index = Index(project)
        faults = index.faults(result) or ([] if allow_restarts else [*index.restarts()])
    return seen_from_here([*result.diagnostics, *faults], project)


def _project_in(folder: str) -> str:
    if path := find_project(folder):
        return os.path.join(folder, path)
    raise click.UsageError(f"There is no tao.yaml in {folder} or above.")


@click.command("hook", short_help="Build, and fail unless Git's index holds every input and output.")
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=click.Path(exists=True, file_okay=False))
@click.option("--check", is_flag=True, help="Write nothing, and fail if out/ is stale.")
@click.option("--allow-restarts", is_flag=True, help="Let a new compiler's output in without `build --relaunch`.")
@strict_option
def command(folders: tuple[str, ...], check: bool, allow_restarts: bool, strict: bool) -> None:
    """The pre-commit hook. Builds, and fails while output is new, changed, removed or not staged, or an input is not.

    With no folder it takes the project here or above, or else each tao.yaml that Git tracks below.

    \b
    Examples:
      tao-compile hook
      tao-compile hook --check training/
    """
    from tao_compile.project.git import GitError
    from tao_compile.project.hook import tracked_projects

    try:
        below = [] if folders or find_project() else tracked_projects()
        projects = [*map(_project_in, folders)] or below or [project_file()]
        diagnostics = [found for project in projects for found in _diagnostics(project, not check, allow_restarts)]
    except GitError as problem:
        raise click.UsageError(f"The hook needs Git: {problem}.") from None
    show(diagnostics)
    stop_if_failed(diagnostics, strict)
