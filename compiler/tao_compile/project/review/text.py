"""The report for a terminal."""

from collections.abc import Iterator

import click

from tao_compile.project.review import wording
from tao_compile.project.review.wording import printable
from tao_compile.values import Json

_COLOURS = {"started": "green", "replaced": "yellow", "removed": "red"}


def _run(run: Json) -> Iterator[str]:
    status = click.style(f"{run['status']:>12}", fg=_COLOURS.get(run["status"]), bold=True)
    yield f"{status}  {printable(run['name'])}" + (f"  ({printable(run['id'])})" if "id" in run else "")
    details = [wording.start_of(run, printable), *wording.remarks(run, printable)]
    if "groups" in run:
        facts = [f"{key} {printable(str(run[key]))}" for key in ("profile", "queue", "image") if key in run]
        details.insert(0, ", ".join([run["shape"], *facts]))
    yield from (f"{'':14}{detail}" for detail in details if detail)


def as_text(report: Json) -> str:
    lines = [f"Against {printable(report['revision'])}: {wording.headline(report)}."]
    lines += [f"GPUs: {wording.gpu_totals(report)}.", *([""] if report["runs"] else [])]
    lines += (line for run in report["runs"] for line in _run(run))
    for runs, changes in wording.by_runs(report).items():
        lines += ["", click.style(f"Changed in {wording.named(runs, printable)}:", bold=True)]
        lines += (
            f"  {printable(wording.key_of(change))}: {' -> '.join(wording.values_of(change, printable))}"
            for change in changes
        )
    for text in wording.warnings(report, printable):
        lines += ["", f"{click.style('warning', fg='yellow', bold=True)}: {text}"]
    if report["teardown"]:
        lines += ["", wording.TEARDOWN, *(f"  {printable(command)}" for command in report["teardown"])]
    return "\n".join(lines)
