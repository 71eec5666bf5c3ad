from typing import Any

import click

from tao_apply.cli.common import on_cluster, recipe_options, skip_option, taken, timeout_option


@click.command("probe", short_help="Test NCCL between two nodes.")
@recipe_options
@click.option("--refresh", is_flag=True, help="Run it even if it has passed on this cluster.")
@timeout_option(None, "Stop waiting after this long.")
@skip_option
@on_cluster
def command(kube: Any, words: tuple[str, ...], refresh: bool, **options: Any) -> None:
    """Run one all-reduce over two nodes, on a run's image and profile. A pass is cached for each cluster.

    \b
    Example:
      tao-apply probe --infra site.yaml infra.launch.env.NCCL_IB_DISABLE=1
    """
    from tao_apply.choices import Choices
    from tao_apply.probe import probe
    from tao_apply.render import Recipe

    choices = Choices(wait=True, **taken(options, ("timeout", "skip")))
    probe(kube, Recipe.of(words, probe=True, **options), refresh, choices)
