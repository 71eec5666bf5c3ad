"""The command line. A command parses, calls one function and prints; each imports its work only when it runs."""

import gc
import os
import sys
from importlib import import_module

import click

from tao_compile import __version__

VERBS = (
    *("build", "check", "diff", "explain", "hook", "import", "init"),
    *("profiles", "render", "resolve", "retire", "schema"),
)


class _Verbs(click.Group):
    """`commands` holds only the names, for help and for suggestions."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        command: click.Command = import_module(f"tao_compile.cli.{cmd_name.replace('import', 'import_')}").command
        return command


@click.group(
    cls=_Verbs,
    commands=dict.fromkeys(VERBS),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="tao-compile")
@click.pass_context
def cli(context: click.Context) -> None:
    """Compile NVIDIA TAO and NeMo-RL runs to checked, deterministic Kustomize or Helm output.

    With no command, builds the project. Exit status: 0 fine, 1 errors or stale output, 2 wrong usage.
    """
    if context.invoked_subcommand is None:
        from tao_compile.cli.build import command

        context.invoke(command)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # arguments and paths are UTF-8 whatever the locale says, as files are
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(1_000_000)  # the compiler makes few cycles, and collecting costs a tenth of a build
    try:
        cli([os.fsencode(word).decode(errors="replace") for word in sys.argv[1:]], "tao-compile")
    except OSError as problem:  # such as a full disk behind stdout
        sys.exit(f"error: {problem}")
