from typing import Any

import click

from tao_apply.cli.common import json_option, on_cluster, timeout_option


@click.command("status", short_help="A run's state, and why it waits or failed.")
@click.argument("name")
@json_option
@click.option("-w", "--watch", is_flag=True, help="Print each change until it ends, and exit as it did.")
@timeout_option(None, "Stop watching after this long.")
@on_cluster
def command(kube: Any, name: str, as_json: bool, watch: bool, timeout: int | None) -> None:
    """Print PENDING, RUNNING, COMPLETE, ERROR, CANCELED or UNKNOWN, with the reason, for a run or a cluster."""
    if timeout is not None and not watch:
        raise click.UsageError("--timeout needs --watch.")
    from tao_apply.observe import locate
    from tao_apply.report import show_status

    raise click.exceptions.Exit(show_status(locate(kube.for_display(), name), as_json, watch, timeout))
