"""Builds the workloads, times them, and prints Markdown tables."""

import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from benchmarks import applier, targets, verbs

_CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return f"{os.cpu_count()} cores of {model[1] if model else platform.processor()}, {system}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    click.echo(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        click.echo(f"| {' | '.join(row)} |")


@click.command()
@click.option("--corpus", type=click.Path(exists=True, path_type=Path), default=_CORPUS, help="The real recipes.")
@click.option("--rounds", default=3, help="Runs of each long case. Short ones get more.")
@click.option("--only", type=click.Choice(["targets", "verbs", "applier"]), help="Print just this table.")
@click.option("--quick", is_flag=True, help="Leave out the 10,000 runs.")
def main(corpus: Path, rounds: int, only: str | None, quick: bool) -> None:
    """Time tao-compile, in alternation with each of nrl-k8s, helm and kustomize that is on PATH."""
    click.echo(_hardware())
    with tempfile.TemporaryDirectory(prefix="tao-benchmark-") as scratch:
        if only in (None, "targets"):
            _table(
                targets.HEADER, targets.target_rows(corpus.resolve(), Path(scratch, "targets"), rounds, huge=not quick)
            )
        if only in (None, "verbs"):
            _table(verbs.HEADER, verbs.verb_rows(corpus.resolve(), Path(scratch, "verbs"), rounds * 2 - 1))
        if only == "applier" or (not only and shutil.which("kube-apiserver")):
            crds = corpus.resolve().parent / "crds"
            _table(verbs.HEADER, applier.applier_rows(crds, Path(scratch, "applier"), rounds * 2 - 1))


main()
