from typing import Any

import click

from tao_apply.cli import common

_target_option = click.option(
    "--target", "targets", multiple=True, metavar="KEY", help="kuberay.<role> or deployments.<key>. Default: all."
)


@click.group("cluster", short_help="Long-lived Ray clusters and Deployments.")
def command() -> None:
    """Long-lived Ray clusters and Deployments."""


@command.command()
@common.recipe_options
@_target_option
@click.option("--wait/--no-wait", "until_ready", default=True, help="Wait until they are ready. Default: yes.")
@common.timeout_option(900, "Stop waiting after this long.")
@click.option("--dry-run", is_flag=True, help="Check, and list what would change.")
@common.launch_options
@common.on_cluster
def up(kube: Any, words: tuple[str, ...], targets: tuple[str, ...], **options: Any) -> None:
    """Start a recipe's clusters, Deployments and daemons, and no training."""
    if not words:
        raise click.UsageError("Missing argument 'RECIPE'.")
    from tao_apply import clusters
    from tao_apply.choices import Choices

    choices = Choices(**common.taken(options, Choices._fields))
    clusters.up(kube, words, targets, choices, options | {"user": choices.user})


@command.command()
@common.recipe_options
@_target_option
@click.option("--wait/--no-wait", default=True, help="Wait until their pods have gone. Default: yes.")
@common.timeout_option(300, "How long to wait.")
@common.consent_options
@common.on_cluster
def down(kube: Any, words: tuple[str, ...], targets: tuple[str, ...], **options: Any) -> None:
    """Delete a recipe's clusters and Deployments, or those named instead of a RECIPE, with their daemons and claims."""
    from tao_apply import clusters
    from tao_apply.choices import Choices

    choices = Choices(**common.taken(options, Choices._fields))
    clusters.down(kube, words, targets, choices, options | {"user": choices.user})


@command.command("list")
@common.everywhere_option
@common.json_option
@common.on_cluster
def list_(kube: Any, all_namespaces: bool, as_json: bool) -> None:
    """List long-lived clusters and Deployments."""
    from tao_apply.clusters import long_lived
    from tao_apply.report import show_list

    kube = kube.within("") if all_namespaces else kube
    show_list(kube, long_lived(kube), as_json)


@command.command()
@click.argument("name")
@click.option("--port", type=click.IntRange(0, 65535), default=8265, show_default=True, help="0 takes a free one.")
@click.option("--open/--no-open", "browse", default=True, help="Open it in a browser. Default: yes.")
@common.on_cluster
def dashboard(kube: Any, name: str, port: int, browse: bool) -> None:
    """Forward the Ray dashboard of a cluster or a run to this machine, until interrupted."""
    from tao_apply import clusters

    clusters.dashboard(kube, name, port, browse)
