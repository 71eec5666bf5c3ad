from typing import Any

import click

from tao_apply.cli.common import launch_options, on_cluster, source_argument, timeout_option, user_option


@click.command("submit", short_help="Check, record and apply a compiled run.")
@source_argument
@click.option("--wait", is_flag=True, help="Follow it to its end, save its logs, clean up, and exit as it did.")
@timeout_option(None, "Stop waiting after this long. The run goes on.")
@click.option("--dry-run", is_flag=True, help="Check, and list what would change.")
@launch_options
@user_option
@on_cluster
def command(kube: Any, source: str, **choices: Any) -> None:
    """Check a compiled run, open its job-record, apply it, and print its id. It is safe to repeat.

    \b
    Examples:
      tao-apply submit out/dino-train/base --wait
      tao-apply submit out/dino-train/helm/values-smoke.yaml
      tao-compile render dino.yaml --infra site.yaml | tao-apply submit -
    """
    from tao_apply.choices import Choices
    from tao_apply.source import load
    from tao_apply.submit import submit

    loaded, chosen = load(kube, source), Choices(**choices)
    chosen.refuse_idle_flags(loaded)
    raise click.exceptions.Exit(submit(kube, loaded, chosen))
