from typing import Any

import click

from tao_apply.cli.common import on_cluster, removal_options


@click.command("cancel", short_help="Stop a run and delete all that is its own.")
@click.argument("name")
@removal_options
@on_cluster
def command(kube: Any, name: str, **options: Any) -> None:
    """Stop a run, delete all that is its own, and wait until its pods have gone. Shared objects stay."""
    from tao_apply.cancel import cancel
    from tao_apply.observe import locate

    cancel(locate(kube, name, anywhere=False, prefer_run=True), **options)
