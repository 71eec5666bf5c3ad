"""`execution.supporting_files`: checked against their digests, and put beside the spec."""

import os
import posixpath
import re
from hashlib import sha256
from shlex import quote

from tao_compile.diagnostics import refuse
from tao_compile.model.action import Action, file_named_at
from tao_compile.pods import within
from tao_compile.source.files import Sources
from tao_compile.values import KeyPath
from tao_compile.workloads.scripts import FILES_AT
from tao_compile.workloads.tao.layout import SCRATCH

RULE = "supporting-file"
_RESERVED = (".", ".alive", ".decided", ".started", ".ran", "inputs")


def _content(sources: Sources, action: Action, key: KeyPath) -> bytes:
    execution = action.execution
    source, at = execution.get((*key, "source")), execution.span((*key, "source"))
    path = (
        os.path.join(action.skill.folder, source)
        if action.skill
        else file_named_at(sources, execution, (*key, "source"))
    )
    content = sources.read(path, at)
    if (digest := sha256(content).hexdigest()) != execution.get((*key, "sha256")):
        message = f"`{source}` has the digest {digest}, not the one declared"
        raise refuse(RULE, execution.span((*key, "sha256")), message, "Restore the file, or update the digest.")
    return content


def supporting_files(sources: Sources, action: Action) -> tuple[dict[str, str | bytes], list[str]]:
    """The files, and the shell lines that put them in place."""
    execution = action.execution
    files: dict[str, str | bytes] = {}
    lines, taken = [], [f"spec.{action.config_format}", *_RESERVED]
    for index, entry in enumerate(execution.get("supporting_files", ())):
        key = ("supporting_files", index)
        for field in ("source", "destination"):
            if ".." in entry[field].split("/"):
                raise refuse(RULE, execution.span((*key, field)), "this path holds `..`", "Stay within the folder.")
        destination = posixpath.normpath(entry["destination"])
        if any(within(destination, other) or within(other, destination) for other in taken):
            at = execution.span((*key, "destination"))
            raise refuse(RULE, at, f"the destination `{destination}` is taken", "Choose another.")
        taken.append(destination)
        name = f"support-{index}-{re.sub(r'[^A-Za-z0-9_.-]', '_', posixpath.basename(destination))[:100]}"
        files[name] = _content(sources, action, key)
        target = f"{SCRATCH}/{destination}"
        lines += [
            f"mkdir -p {quote(posixpath.dirname(target))}",
            f"cat {FILES_AT}/{name} >{quote(target)}",
            f"chmod +x {quote(target)}",
        ]
    return files, lines
