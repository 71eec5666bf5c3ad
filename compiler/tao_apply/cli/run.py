from typing import Any

import click

from tao_apply.cli.common import cluster_options, launch_options, recipe_options, taken, timeout_option


@click.command("run", short_help="Compile a recipe and submit it.")
@recipe_options
@click.option("--raycluster/--rayjob", help="On a long-lived cluster, or (the default) on one of its own.")
@click.option("--mode", type=click.Choice(["interactive", "batch"]), help="Upload and wait, or use the image by exec.")
@click.option("--code-source", type=click.Choice(["upload", "image", "lustre"]), help="Where the code is.")
@click.option("--code-path", metavar="FOLDER", help="The folder, in the pod, in which the entrypoint starts.")
@click.option("--run-id", metavar="TEXT", help="The value of NRL_K8S_RUN_ID. Default: the run's id.")
@click.option("--rayjob-name", metavar="NAME", help="The RayJob's name, before its digest.")
@click.option(
    "--shutdown/--no-shutdown", default=None, help="Whether a RayJob's cluster goes at its end. Default: yes."
)
@click.option(
    "--ttl", type=click.IntRange(0, 2**31 - 1), metavar="SECONDS", help="Hold the GPUs this long after the end."
)
@click.option("--attempt", type=click.IntRange(1), help="Raise it to run the same thing again.")
@click.option("--resume", metavar="ID", help="Carry on in an earlier run's folder.")
@click.option("--wait/--no-wait", default=None, help="As `submit --wait`. Default: wait, except in batch mode.")
@timeout_option(None, "Stop waiting after this long. The run goes on.")
@click.option("--dry-run", is_flag=True, help="Print the objects. Needs no cluster.")
@launch_options
@cluster_options
def command(context: str | None, namespace: str | None, words: tuple[str, ...], **options: Any) -> None:
    """Compile a recipe with `tao-compile render`, and submit it.

    \b
    Examples:
      tao-apply run grpo.yaml grpo.max_num_steps=20 --infra site.yaml
      tao-apply run grpo.yaml --infra site.yaml --raycluster --mode interactive --replace
    """
    if not words:
        raise click.UsageError("Missing argument 'RECIPE'.")
    from tao_apply.choices import Choices
    from tao_apply.render import Recipe
    from tao_apply.run import Flags, run_recipe

    flags = Flags(**taken(options, Flags._fields))
    choices = Choices(**taken(options, Choices._fields))
    if flags.rayjob_name and options["name"]:
        raise click.UsageError("Choose --name or --rayjob-name.")
    options["name"] = options["name"] or flags.rayjob_name
    recipe = Recipe.of(words, user=choices.user, raycluster=flags.raycluster, **options)
    raise click.exceptions.Exit(run_recipe(context, namespace, recipe, flags, choices))
