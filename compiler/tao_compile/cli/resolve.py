from typing import Any

import click

from tao_compile.cli.common import ignore_option, overlay_option, run_arguments, show, user_option, words_argument
from tao_compile.diagnostics import Refusal, by_cause


@click.command("resolve", short_help="Print a recipe with its parents, overrides and interpolations applied.")
@words_argument
@overlay_option
@user_option
@ignore_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of YAML.")
def command(as_json: bool, **run: Any) -> None:
    """Print the resolved recipe. Needs no infra. What only the pod knows, such as ${oc.env:X}, stays as it is.

    \b
    Examples:
      tao-compile resolve grpo.yaml
      tao-compile resolve grpo.yaml policy.model_name=Qwen/Qwen3-4B --json
    """
    arguments = run_arguments(**run)
    from tao_compile.project.single import resolved_text

    try:
        click.echo(resolved_text(arguments, as_json).encode(), nl=False)
    except Refusal as refusal:
        show(by_cause(refusal.diagnostics))
        raise click.exceptions.Exit(1) from None
