from collections.abc import Sequence
from typing import BinaryIO

import click

from tao_compile.cli.common import show
from tao_compile.diagnostics import Diagnostic, Refusal, by_cause


def _labels(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as LABEL=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command("profiles", short_help="List hardware profiles, show one, or draft one from a cluster's nodes.")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print resolved profiles as JSON.")
@click.option(
    "--from-nodes",
    "nodes",
    type=click.File("rb"),
    metavar="FILE",
    help="Draft a site profile from `kubectl get nodes -o json`; - is standard input.",
)
@click.option(
    "--selector",
    "-l",
    multiple=True,
    metavar="LABEL=VALUE",
    callback=_labels,
    help="With --from-nodes: only these nodes. Default: the largest GPU pool. Repeatable.",
)
def command(name: str | None, as_json: bool, nodes: BinaryIO | None, selector: dict[str, str]) -> None:
    """List the project's and the shipped hardware profiles, or print NAME with its layers merged.

    \b
    Examples:
      tao-compile profiles
      tao-compile profiles gke-a4
      kubectl get nodes -o json | tao-compile profiles --from-nodes - > profiles/site.yaml
    """
    if nodes and (name or as_json):
        raise click.UsageError("--from-nodes takes neither a NAME nor --json.")
    if selector and not nodes:
        raise click.UsageError("--selector needs --from-nodes.")
    from tao_compile.project.profiles import listing

    text = ""
    faults: Sequence[Diagnostic] = ()
    try:
        if nodes:
            from tao_compile.project.profiles.draft import draft

            text = draft(nodes.read(), getattr(nodes, "name", "<stdin>"), selector)
        elif name:
            text = listing.one(name, as_json)
        else:
            text, faults = listing.every(as_json)
    except Refusal as refusal:
        faults = refusal.diagnostics
    click.echo(text.encode(), nl=False)
    show(by_cause(faults))
    if faults:
        raise click.exceptions.Exit(1)
