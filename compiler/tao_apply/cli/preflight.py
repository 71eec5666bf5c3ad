import json
from typing import Any

import click

from tao_apply.cli.common import json_option, launch_options, on_cluster, source_argument
from tao_apply.redaction import redacted


@click.command("preflight", short_help="Check a compiled run against the live cluster.")
@source_argument
@json_option
@launch_options
@on_cluster
def command(kube: Any, source: str, as_json: bool, **choices: Any) -> None:
    """Check a compiled run against the live cluster, and change nothing. It takes the flags of `submit`.

    \b
    Example:
      tao-apply preflight out/dino-train/base
    """
    from tao_apply import preflight
    from tao_apply.choices import Choices
    from tao_apply.source import load

    loaded, chosen = load(kube, source), Choices(**choices)
    chosen.refuse_idle_flags(loaded)
    findings = preflight.inspect(preflight.Survey(kube, chosen.wanted(loaded)), chosen.completed(loaded)).findings
    if as_json:
        click.echo(json.dumps([one._replace(message=redacted(one.message))._asdict() for one in findings], indent=2))
        raise click.exceptions.Exit(int(any(one.severity == "error" for one in findings)))
    preflight.require(findings)
    click.echo(f"ready to submit to namespace {loaded.namespace} on {kube.server}")
