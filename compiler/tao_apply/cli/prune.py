from typing import Any

import click

from tao_apply.cli.common import on_cluster, removal_options


@click.command("prune", short_help="Delete finished runs that are no longer in out/.")
@click.option("--out", type=click.Path(exists=True, file_okay=False), help="Default: out/ beside tao.yaml.")
@click.option("--dry-run", is_flag=True, help="Only list them.")
@removal_options
@on_cluster
def command(kube: Any, **options: Any) -> None:
    """Delete finished runs that are no longer in out/, in the namespaces that out/ names. Live runs stay."""
    from tao_apply.cancel import prune

    prune(kube, **options)
