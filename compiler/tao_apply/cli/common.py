"""Options that several commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

Function = Callable[..., Any]
CHECKS = ("access", "capacity", "devices", "driver", "dry-run", "network", "queue", "quota", "references", "version")


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def taken(arguments: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Moves these arguments out of the others."""
    return {name: arguments.pop(name) for name in names if name in arguments}


cluster_options = options(
    click.option("--context", metavar="NAME", help="The kube context. Default: TAO_K8S_CONTEXT, else the current one."),
    click.option("-n", "--namespace", metavar="NAME", help="Default: TAO_K8S_NAMESPACE, else the context's."),
)


def on_cluster(function: Function) -> Function:
    """Gives the command a `Kube` as its first argument."""

    @cluster_options
    @wraps(function)
    def connected(context: str | None, namespace: str | None, **arguments: Any) -> Any:
        from tao_apply.kube import Kube

        return function(Kube(context, namespace), **arguments)

    return connected


def timeout_option(default: int | None, help: str) -> Callable[[Function], Function]:
    return click.option(
        "--timeout", type=click.IntRange(0), default=default, show_default=True, metavar="SECONDS", help=help
    )


source_argument = click.argument("source", type=click.Path(exists=True, allow_dash=True))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
everywhere_option = click.option("-A", "--all-namespaces", is_flag=True, help="In every namespace.")
user_option = click.option("--user", metavar="NAME", help="Who you are. Default: the project's user, else your login.")
skip_option = click.option(
    "--skip-check", "skip", multiple=True, type=click.Choice(CHECKS), help="Leave a live check out. Repeatable."
)
submitter_option = click.option(
    "--submitter", type=click.Choice(["portForward", "exec"]), help="How to reach Ray. Default: portForward."
)
tail_option = click.option(
    "--tail", type=click.IntRange(-1), default=-1, metavar="LINES", help="Only the end of each log. Default: all."
)
follow_option = click.option("-f", "--follow", is_flag=True, help="Keep printing until it ends.")
consent_options = options(
    click.option("-y", "--yes", is_flag=True, help="Do not ask before deleting or stopping."),
    click.option("--force", is_flag=True, help="Also touch another owner's objects."),
)
removal_options = options(consent_options, user_option, timeout_option(300, "How long to wait for pods to end."))
recipe_options = options(
    click.argument("words", nargs=-1, metavar="[RECIPE [OVERRIDE]...]"),
    click.option("--infra", type=click.Path(), help="The infra file, unless the recipe has `infra:`."),
    click.option("--profile", metavar="NAME", help="The hardware profile, over the infra file's."),
    click.option("--overlay", "overlays", multiple=True, metavar="NAME", help="Apply an overlay. Repeatable."),
    click.option("--name", metavar="NAME", help="The run's name. Default: its inline cluster's, else the recipe's."),
    click.option("--ignore", multiple=True, metavar="RULE", help="Switch a compiler rule off. Repeatable."),
    user_option,
)
launch_options = options(
    skip_option,
    submitter_option,
    click.option("--repo-root", type=click.Path(exists=True, file_okay=False), help="Upload from here. Default: `.`."),
    click.option("--replace", is_flag=True, help="Stop the jobs and daemons on the long-lived clusters first."),
    click.option("--recreate", is_flag=True, help="Delete and recreate a long-lived cluster that has drifted."),
    click.option("--skip-daemons", is_flag=True, help="Start no daemons."),
    consent_options,
)
values_options = options(
    click.argument("variables", nargs=-1, metavar="[VARIABLE]..."),
    click.option("--stdin", "from_stdin", is_flag=True, help="Also read NAME=VALUE lines from stdin."),
)
