from collections import Counter

import click

from tao_compile.cli.common import progress, project_file, seen_from_here, show, stop_if_failed, strict_option

_RUNS_LISTED = 20


@click.command("build", short_help="Write out/ for the project.")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--relaunch", multiple=True, metavar="RUN", help="Take a new compiler's output for this run. Repeatable.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="Processes to use. Default: one for each core.")
@strict_option
def command(runs: tuple[str, ...], relaunch: tuple[str, ...], jobs: int | None, strict: bool) -> None:
    """Write out/ for the tao.yaml found here or above. If there is an error, nothing changes.

    \b
    Examples:
      tao-compile build
      tao-compile build qwen3-grpo
      tao-compile build --relaunch qwen3-grpo
    """
    from tao_compile.project.builder import build_project
    from tao_compile.project.outcome import Options

    project = project_file()
    result = build_project(project, Options(True, runs or (), relaunch or (), jobs, progress, strict))
    show(seen_from_here(result.diagnostics, project))
    stop_if_failed(result.diagnostics, strict)
    touched = [f"{state:>8}  out/{name}" for name, state in result.states.items() if state not in ("unchanged", "held")]
    counts = Counter(state for name, state in result.states.items() if not name.startswith("_"))
    total = ", ".join(f"{count} {state}" for state, count in sorted(counts.items())) or "none"
    click.echo("\n".join([*(touched if len(touched) <= _RUNS_LISTED else ()), f"Runs: {total}."]), err=True)
