"""A TAO run's command, and the script that prepares the pod for it and sees it out."""

import os
import posixpath
import re
import shlex
from collections.abc import Mapping
from hashlib import sha256
from shlex import quote

from tao_compile.diagnostics import refuse
from tao_compile.model.action import Action, file_named_at
from tao_compile.source.files import Sources
from tao_compile.workloads.common import as_script, filled
from tao_compile.workloads.ranks import torchrun
from tao_compile.workloads.scripts import FILES_AT, piece
from tao_compile.workloads.tao.transfer import SCRATCH

_SHELL_SYNTAX = re.compile(r"""[|&;<>()$`\\\n*?~#\[]|^\s*(\w+=|(cd|exec|exit|export|source|\.|:|!)(\s|$))""")
_RESERVED = ("alive", "started", "inputs")


def command_of(action: Action, args: list[str], values: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The argv, and the script that it needs if the command is more than words."""
    command = filled(action.command, values).strip()
    if _SHELL_SYNTAX.search(command):
        text = f"#!/bin/sh\n{piece('pipefail.sh')}\n" + as_script(f'{command} "$@"' if args else command)
        return ["/bin/sh", f"{FILES_AT}/command.sh", *args], {"command.sh": text}
    try:
        words = shlex.split(command)
    except ValueError:
        words = []
    if not words:
        raise refuse(
            "invalid-value", action.command_at, "the command is empty, or has an unclosed quote", "Correct it."
        )
    return [*words, *args], {}


def supporting_files(sources: Sources, action: Action, spec_name: str) -> tuple[dict[str, str | bytes], list[str]]:
    """The files, checked against their digests, and the lines that put them beside the spec."""
    execution = action.execution
    files: dict[str, str | bytes] = {}
    lines, taken = [], {spec_name, *_RESERVED}
    for index, entry in enumerate(execution.get("supporting_files", ())):
        key = ("supporting_files", index)
        for field in ("source", "destination"):
            if ".." in entry[field].split("/"):
                raise refuse(
                    "supporting-file", execution.span((*key, field)), "this path holds `..`", "Stay within the folder."
                )
        destination = posixpath.normpath(entry["destination"])
        if destination in taken or destination == ".":
            at = execution.span((*key, "destination"))
            raise refuse("supporting-file", at, f"the destination `{destination}` is taken", "Choose another.")
        taken.add(destination)
        path = (
            os.path.join(action.skill.folder, entry["source"])
            if action.skill
            else file_named_at(sources, execution, (*key, "source"))
        )
        content = sources.read(path, execution.span((*key, "source")))
        if (digest := sha256(content).hexdigest()) != entry["sha256"]:
            message = f"`{entry['source']}` has the digest {digest}, not the one declared"
            raise refuse(
                "supporting-file", execution.span((*key, "sha256")), message, "Restore the file, or update the digest."
            )
        name = f"support-{index}-{re.sub(r'[^A-Za-z0-9_.-]', '_', posixpath.basename(destination))[:100]}"
        files[name] = content
        target = quote(f"{SCRATCH}/{destination}")
        lines += [
            f"mkdir -p {quote(posixpath.dirname(f'{SCRATCH}/{destination}'))}",
            f"cat {FILES_AT}/{name} >{target}",
            f"chmod +x {target}",
        ]
    return files, lines


def _commands(action: Action, when: str, values: Mapping[str, str], files: dict[str, str]) -> list[str]:
    """Each is sourced, so that a variable or folder that one sets holds for what follows."""
    commands = action.execution.get(f"{when}_commands", ())
    named = {f"{when}-{number}.sh": as_script(filled(text, values)) for number, text in enumerate(commands, 1)}
    files.update(named)
    return [f". {FILES_AT}/{name}" for name in named]


def execution_lines(
    action: Action, argv: list[str], values: Mapping[str, str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """Script pieces, lines and files for the command and all that `execution` puts around it."""
    execution, pieces = action.execution, ["supervise.sh"]
    files: dict[str, str] = {}
    lines = _commands(action, "pre", values, files)
    run = 'supervise "$@"'
    if execution.get("distributed.launcher") == "torchrun":
        exports, launcher = torchrun(int(execution.get("distributed.processes_per_node")))
        lines.append(exports)
        if posixpath.basename(argv[0]) != "torchrun" and not action.command.lstrip().startswith("torchrun "):
            run = f'supervise {launcher} "$@"'
    lines.append(run)
    if path := execution.get("completion.child_exit_code_path"):
        path = filled(path, values)
        lines += [
            f"record={quote(path)}",
            '[ "$NODE_RANK" = 0 ] || record="$record.$NODE_RANK"',
            '{ mkdir -p "$(dirname "$record")" && echo "$status" >"$record"; } || [ "$status" != 0 ]',
        ]
    lines.append('[ "$status" = 0 ] || exit "$status"')
    leader: list[str] = []
    everyone: list[str] = []
    if (status := execution.get("completion.structured_status_path")) and (
        states := execution.get("completion.success_states")
    ):
        pieces.append("check_status.sh")
        leader.append(f"check_status {shlex.join([filled(status, values), *states])}")
    (everyone if execution.get("post_scope") == "all" else leader).extend(_commands(action, "post", values, files))
    if leader:
        lines += ['if [ "$NODE_RANK" = 0 ]; then', *(f"  {line}" for line in leader), "fi"]
    return pieces, lines + everyone, files
