from typing import Any

import click

from tao_apply.cli.common import follow_option, on_cluster, submitter_option, tail_option


@click.command("logs", short_help="Print a run's logs.")
@click.argument("name")
@follow_option
@tail_option
@click.option("--role", metavar="ROLE", help="training, stage, generation, gym, or a Deployment's key.")
@click.option(
    "--source",
    type=click.Choice(["auto", "driver", "daemon", "head", "worker"]),
    default="auto",
    help="Which part of a Ray run. Default: the driver or daemon if there is one, else every pod.",
)
@submitter_option
@on_cluster
def command(kube: Any, name: str, **choice: Any) -> None:
    """Print the log of every rank, or of the Ray driver. Each line starts with where it is from."""
    from tao_apply.log_choice import show_logs
    from tao_apply.observe import locate

    show_logs(locate(kube, name), **choice)
