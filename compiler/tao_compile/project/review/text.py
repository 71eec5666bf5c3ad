"""The report for a terminal."""

from collections.abc import Iterator

import click

from tao_compile.project.review import wording
from tao_compile.project.review.wording import escaped
from tao_compile.values import Json

_COLOURS = {"started": "green", "replaced": "yellow", "removed": "red"}


def _run(run: Json) -> Iterator[str]:
    status = click.style(f"{run['status']:>12}", fg=_COLOURS.get(run["status"]), bold=True)
    yield f"{status}  {escaped(run['name'])}" + (f"  ({escaped(run['id'])})" if "id" in run else "")
    details = [wording.start_of(run, escaped), *wording.remarks(run, escaped)]
    if "groups" in run:
        facts = [f"{key} {escaped(str(run[key]))}" for key in ("profile", "queue", "image") if key in run]
        details.insert(0, ", ".join([run["shape"], *facts]))
    yield from (f"{'':14}{detail}" for detail in details if detail)


def as_text(report: Json) -> str:
    lines = [f"Against {escaped(report['revision'])}: {wording.headline(report)}."]
    lines += [f"GPUs: {wording.gpu_totals(report)}.", *([""] if report["runs"] else [])]
    lines += (line for run in report["runs"] for line in _run(run))
    for runs, changes in wording.by_runs(report).items():
        lines += ["", click.style(f"Changed in {wording.named(runs, escaped)}:", bold=True)]
        lines += (
            f"  {escaped(wording.key_of(change))}: {' -> '.join(wording.values_of(change, escaped))}"
            for change in changes
        )
    for text in wording.warnings(report, escaped):
        lines += ["", f"{click.style('warning', fg='yellow', bold=True)}: {text}"]
    if report["teardown"]:
        lines += ["", wording.TEARDOWN, *(f"  {escaped(command)}" for command in report["teardown"])]
    return "\n".join(lines)
