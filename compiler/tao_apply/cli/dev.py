from typing import Any

import click

from tao_apply.cli import common


@click.group("dev", short_help="Your dev pod.")
def command() -> None:
    """Your dev pod: a shell on a CPU node, with the workspace and your Secret."""


@command.command()
@common.recipe_options
@click.option("--image", metavar="IMAGE", help="Default: the infra file's.")
@click.option("-c", "--command", "script", metavar="SCRIPT", help="Run this instead of a shell.")
@common.timeout_option(900, "How long to wait for the pod.")
@common.skip_option
@common.on_cluster
def connect(kube: Any, words: tuple[str, ...], image: str | None, script: str | None, **options: Any) -> None:
    """Start the pod if need be, and open a shell in it. Needs --image or --infra."""
    from tao_apply import dev
    from tao_apply.choices import Choices
    from tao_apply.render import Recipe, setting

    choices = Choices(**common.taken(options, ("timeout", "skip")))
    recipe = Recipe.of([*words, *([setting("image", image)] if image else [])], dev_pod=True, **options)
    raise click.exceptions.Exit(dev.connect(kube, recipe, script, choices))


@command.command()
@click.argument("name", required=False)
@common.removal_options
@common.on_cluster
def stop(kube: Any, **options: Any) -> None:
    """Delete your dev pod, or the one named."""
    from tao_apply import dev

    dev.stop(kube, **options)


@command.command("setup-secrets")
@common.values_options
@click.option("--ssh-key", type=click.Path(exists=True, dir_okay=False), help="A private key for the pod's ~/.ssh.")
@click.option("--add-rclone", is_flag=True, help="Add your rclone configuration.")
@common.user_option
@common.on_cluster
def setup_secrets(kube: Any, variables: tuple[str, ...], from_stdin: bool, **options: Any) -> None:
    """Put these environment variables in the Secret `<user>-secrets`. Its other keys stay.

    \b
    Example:
      tao-apply dev setup-secrets HF_TOKEN WANDB_API_KEY --ssh-key ~/.ssh/id_ed25519
    """
    from tao_apply import dev
    from tao_apply.credentials import gathered

    dev.setup_secrets(kube, gathered(variables, from_stdin), **options)
