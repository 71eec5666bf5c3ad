"""The command line. A command parses, calls one function and prints; each imports its work only when it runs."""

import gc
import signal
import sys
from importlib import import_module
from typing import Any

import click

from tao_apply.errors import Failure
from tao_apply.redaction import redacted

VERBS = (
    "preflight",
    "submit",
    "run",
    "status",
    "logs",
    "list",
    "cancel",
    "prune",
    "cluster",
    "job",
    "dev",
    "secret",
    "probe",
)


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        command: click.Command = import_module(f"tao_apply.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            failure = Failure("interrupted", status=130)
        except OSError as error:
            failure = Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except Failure as error:
            failure = error
        fix = f"\n  fix: {failure.fix}" if failure.fix else ""
        click.echo(redacted(f"error: {failure.message}{fix}"), err=True)
        raise click.exceptions.Exit(failure.status)


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tao-compile", prog_name="tao-apply")
def cli() -> None:
    """Submit what tao-compile wrote, and follow it to its end.

    A SOURCE is a compiled folder, a Helm values file, a YAML file or `-`. A NAME is a run's id, or its name where
    that is unambiguous. Exit status: 0 fine, 1 failure, 2 wrong usage, 124 timed out; with --wait, the run's.
    """


def main() -> None:
    gc.set_threshold(200_000)  # otherwise half the time to parse a large list goes on looking for cycles
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that no port-forward is left behind
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    cli(sys.argv[1:], "tao-apply")
