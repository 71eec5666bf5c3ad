"""A TAO run's command, as native words or as a script."""

import posixpath
import re
import shlex
from collections.abc import Mapping

from tao_compile.diagnostics import Span, refuse
from tao_compile.model.action import Action
from tao_compile.workloads.common import as_script, filled
from tao_compile.workloads.scripts import FILES_AT, script

_SHELL_SYNTAX = re.compile(
    r"""[|&;<>()$`\\\n*?~#\[]|^\s*(\w+=|(cd|eval|exec|exit|export|set|source|time|ulimit|\.|:|!)(\s|$))"""
)


def shell_text(text: str, values: Mapping[str, str], at: Span) -> str:
    """With its placeholders filled. Whether one stands within quotes is not known, so it must need none."""
    for name, value in values.items():
        if shlex.quote(value) != value and filled(text, {name: value}) != text:
            message = f"`{{{name}}}` is `{value}`, which the shell would not read as one word"
            raise refuse("invalid-value", at, message, 'Write "$TAO_RESULTS_DIR", or choose a plainer path.')
    return as_script(filled(text, values))


def runs_under_torchrun(action: Action) -> bool:
    """Whether torchrun is to be put before the command, which may have brought its own."""
    own = any(posixpath.basename(word) in ("torchrun", "torch.distributed.run") for word in action.command.split())
    return action.execution.get("distributed.launcher") == "torchrun" and not own


def _argv(action: Action, args: list[str], values: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    command = action.command.strip()
    if _SHELL_SYNTAX.search(command):
        text = shell_text(f'{command} "$@"' if args else command, values, action.command_at)
        # With the trap, the shell lets a stopped command end in its own time.
        whole = script(["trap 'exit 143' TERM"], first=["pipefail.sh"]) + text
        return ["/bin/sh", f"{FILES_AT}/command.sh", *args], {"command.sh": whole}
    try:
        words = shlex.split(command)
    except ValueError:
        words = []
    if not words:
        message = "the command is empty, or has an unclosed quote"
        raise refuse("invalid-value", action.command_at, message, "Correct it.")
    return [*(filled(word, values) for word in words), *args], {}


def command_of(action: Action, args: list[str], values: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The argv, and the script that it needs if the command is more than words."""
    argv, files = _argv(action, args, values)
    if runs_under_torchrun(action):  # it reads arguments as templates, where `$$` is `$`
        argv[1:] = [word.replace("$", "$$") for word in argv[1:]]
    return argv, files
