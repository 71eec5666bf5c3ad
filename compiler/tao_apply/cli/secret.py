from typing import Any

import click

from tao_apply.cli.common import on_cluster, source_argument, values_options


@click.group("secret", short_help="Make Secrets from the environment.")
def command() -> None:
    """Make Secrets from the environment. No value is ever on a command line, in a record or in the output."""


@command.command()
@click.argument("name", default="nvcr-secret")
@on_cluster
def pull(kube: Any, name: str) -> None:
    """Store NGC_KEY as a pull Secret for nvcr.io, by default `nvcr-secret`."""
    from tao_apply.credentials import store_pull_secret

    store_pull_secret(kube, name)


@command.command()
@click.argument("name")
@values_options
@on_cluster
def env(kube: Any, name: str, variables: tuple[str, ...], from_stdin: bool) -> None:
    """Store environment variables in a Secret. Its other keys stay."""
    from tao_apply.credentials import gathered, store

    store(kube, name, gathered(variables, from_stdin), {})


@command.command()
@source_argument
@on_cluster
def run(kube: Any, source: str) -> None:
    """Store what a compiled run needs and the namespace lacks, from the variables that the run names."""
    from tao_apply.credentials import store_for_run
    from tao_apply.source import load

    store_for_run(kube, load(kube, source))
