from typing import Any

import click

from tao_compile.cli.common import run_arguments, run_options, show, stop_if_failed


@click.command("render", short_help="Print one run's objects as YAML.")
@run_options
def command(strict: bool, **run: Any) -> None:
    """Print one run's objects as a YAML stream. `infra.*` overrides may set any infra key.

    \b
    Examples:
      tao-compile render grpo.yaml --infra site.yaml
      tao-compile render qwen3-grpo --overlay debug
      tao-compile render dino.yaml tao.nodes=4 infra.namespace=vision --infra site.yaml | tao-apply submit -
    """
    arguments = run_arguments(**run)
    from tao_compile.emit.stream import yaml_stream
    from tao_compile.project.single import compile_single

    compiled = compile_single(arguments)
    show(compiled.diagnostics)
    stop_if_failed(compiled.diagnostics, strict)
    click.echo(yaml_stream(compiled.objects).encode(), nl=False)
