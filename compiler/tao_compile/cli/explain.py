import os

import click

from tao_compile.cli.common import overlay_option, project_file, show
from tao_compile.diagnostics import Refusal, by_cause


def _value(run: str, key: str, overlays: tuple[str, ...], infra: str | None) -> str:
    from tao_compile.project.explanation import project_request, value_history
    from tao_compile.project.single import Arguments, request_for
    from tao_compile.source.files import SUFFIXES, Sources

    sources = Sources(".")
    if infra or (run.endswith(SUFFIXES) and os.path.isfile(run)):
        return value_history(sources, request_for(sources, Arguments(run, infra=infra, overlays=overlays)), key)
    return value_history(sources, project_request(sources, project_file(), run, overlays), key)


@click.command("explain", short_help="Show a rule's page, or where a run's value comes from.")
@click.argument("name", required=False, metavar="[RULE | RUN KEY]")
@click.argument("key", required=False, metavar="")
@overlay_option
@click.option("--infra", type=click.Path(readable=False), help="The infra file, where RUN is a recipe file.")
def command(name: str | None, key: str | None, overlays: tuple[str, ...], infra: str | None) -> None:
    """Show a rule's page; or a run's value, and each layer that set it, lowest first. Alone, lists the rules.

    RUN is a run in tao.yaml, or a recipe file. KEY is a key of its recipe, or starts with `infra.`.

    \b
    Examples:
      tao-compile explain model-parallel-size
      tao-compile explain qwen3-grpo cluster.num_nodes --overlay on-h100
      tao-compile explain grpo.yaml infra.launch.env --infra site.yaml
    """
    if key is None and (overlays or infra):
        raise click.UsageError("--overlay and --infra need a RUN and a KEY.")
    from tao_compile.project.explanation import rule_list, rule_page

    try:
        text = rule_list() if name is None else rule_page(name) if key is None else _value(name, key, overlays, infra)
    except Refusal as refusal:
        show(by_cause(refusal.diagnostics))
        raise click.exceptions.Exit(1) from None
    click.echo(text.encode(errors="replace"))
