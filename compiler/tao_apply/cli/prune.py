from typing import Any

import click

from tao_apply.cli.common import on_cluster, removal_options


@click.command("prune", short_help="Delete finished runs that are no longer in out/.")
@click.option("--out", type=click.Path(exists=True, file_okay=False), help="Default: out/ beside tao.yaml.")
@click.option("--all", "every", is_flag=True, help="Also those that out/ never held: from `run`, or another project.")
@click.option("--dry-run", is_flag=True, help="Only list them.")
@removal_options
@on_cluster
def command(kube: Any, **options: Any) -> None:
    """Delete your finished runs that were in out/, by Git's history or your records, and are not now."""
    from tao_apply.prune import prune

    prune(kube, **options)
