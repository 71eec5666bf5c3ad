from typing import Any

import click

from tao_apply.cli.common import everywhere_option, json_option, on_cluster


@click.command("list", short_help="List runs and their states.")
@everywhere_option
@click.option("--owner", metavar="NAME", help="Only this user's.")
@json_option
@on_cluster
def command(kube: Any, all_namespaces: bool, owner: str | None, as_json: bool) -> None:
    """List the compiled runs in a namespace, oldest first, whoever applied them."""
    from tao_apply.report import runs_in, show_list

    kube = (kube.within("") if all_namespaces else kube).for_display()
    show_list(kube, runs_in(kube, owner), as_json)
