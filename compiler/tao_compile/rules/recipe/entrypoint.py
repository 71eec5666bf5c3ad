"""Ways in which a NeMo-RL entrypoint runs something other than what was asked for, or hides how it ended."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.source.config import Layer
from tao_compile.source.overrides import KEY_PREFIX, Override
from tao_compile.source.shell import Command, Script
from tao_compile.values import ABSENT, KeyPath, dig, dotted, leaves

if TYPE_CHECKING:
    from tree_sitter import Node

_HARMLESS = ("true", ":", "echo", "printf")
_TESTS = ("if_statement", "test_command", "case_statement")
_LOOKS_AT_STATUS = (
    r"\$\{?\?|PIPESTATUS|\bexit[ \t]+[^0\s]|\bwait[ \t]+[^\s#;]|(^|[;&|])\s*(false|test|grep|exit\s*$)(?!\S)"
)


def script_span(plan: Plan, script: Script, start: int, end: int) -> Span:
    """The place in the infra file of these bytes of the script, or of as much as interpolation has left alone."""
    source, key = script.text.encode(), "launch.entrypoint"
    row, needle = source.count(b"\n", 0, start), source[start:end].decode(errors="ignore").partition("\n")[0]
    whole = plan.infra.span(key)
    spans = (plan.infra.span_within(key, row, part) for part in (needle, *needle.split()[:1], needle[:1]) if part)
    return next((span for span in spans if span != whole), whole)


def _lost_in(layer: Layer, override: Override) -> Iterator[KeyPath]:
    """The keys to which the layer gives another value than the override does."""
    is_merged = type(override.value) is dict and override.action != "~"
    parts = {(key,): value for key, value in override.value.items()} if is_merged else {(): override.value}
    for below, value in parts.items():
        path = (*override.path, *below)
        edited = dig(layer.data, path, ABSENT)
        if type(edited) is dict and type(value) is dict:
            yield from ((*path, *key) for key, leaf in leaves(value) if dig(edited, key, leaf) != leaf)
        elif edited is not ABSENT and edited != (None if override.action == "~" else value):
            yield path


def entrypoint_overrides_edit(plan: Plan) -> Findings:
    """The entrypoint's overrides are applied last, in the pod, so they would undo a change to the same key.

    That is a change by an argument, `set`, `matrix`, an overlay or `fit`. Every point of a sweep would train the same.
    """
    if not plan.entrypoint or not plan.entrypoint.overrides:
        return
    edits = [layer for layer in reversed(plan.recipe.layers) if layer.edit]
    refused = {note.at for note in plan.notes}
    for override in plan.entrypoint.overrides:
        layer = next((layer for layer in edits if dig(layer.data, override.path, ABSENT) is not ABSENT), None)
        if layer and override.at not in refused and (path := next(_lost_in(layer, override), None)):
            edit = layer.span(*layer.find(path)[1:]).saying("this change would be lost")
            message = f"the entrypoint overrides `{dotted(path)}`, which this run changes too"
            fix = "Move the entrypoint's override into the recipe, or to `set` in tao.yaml."
            yield Finding(message, fix, (override.at.saying("this wins in the pod"), edit))


def _strays(script: Script) -> Iterator[Command]:
    for command in script.commands:
        first = command.words[0].value if command.words else ""
        key = KEY_PREFIX.match(first)
        if first.partition("=")[0] == "--config" or (key and (key[1] or "." in key[2])):
            yield command


def override_not_passed(plan: Plan) -> Findings:
    """A line that lacks its closing backslash, or has a space or a comment after it, ends the command.

    Training then starts without the overrides on the lines below. The shell fails on them only when it has ended.
    """
    script = plan.entrypoint and plan.entrypoint.script
    if script and not script.root.has_error and (stray := next(_strays(script), None)):
        word = stray.words[0]
        message = f"`{word.value.partition('=')[0]}` starts a new command, so training does not get it"
        fix = "End the line before it with a backslash and nothing more, and leave no blank or comment line between."
        yield Finding(message, fix, (script_span(plan, script, word.start, word.end),))


def _option(commands: list[Command], letter: str, name: str) -> bool | None:
    """What the last `set` among these did to a shell option."""
    state = None
    for command in commands:
        words = [word.value for word in command.words]
        for word, after in zip(words[1:], [*words[2:], ""], strict=False) if words[:1] == ["set"] else ():
            if word[:1] in ("-", "+") and (letter in word[1:] or (word.endswith("o") and after == name)):
                state = word[0] == "-"
    return state


def _hidden_by(script: Script, command: Command, before: list[Command]) -> tuple[str, str] | None:
    """What hides the command's status, and the fix. None if nothing does, or if that is not clear."""
    node: Node = command.node
    stops = bool(_option(before, "e", "errexit"))
    while (parent := node.parent) and parent.type != "program":
        operator = node.next_sibling.type if node.next_sibling else ""
        if parent.type == "pipeline" and operator and _option(before, "\0", "pipefail") is False:
            return "`pipefail` is switched off, so the pipe hides its status", "Remove `set +o pipefail`."
        if parent.type == "list" and operator == "||":
            handler = script.text.encode()[node.next_sibling.end_byte : parent.end_byte].split()  # type: ignore[union-attr]
            if handler and handler[0].decode() in _HARMLESS and parent.parent == script.root:
                return f"`|| {handler[0].decode()}` discards its status", "Remove that, or end it with `exit 1`."
            return None
        if parent.type not in ("pipeline", "redirected_statement", "list"):
            return None
        stops = stops and operator != "&&"  # `set -e` does not act within a chain
        node = parent
    if node.next_sibling and node.next_sibling.type == "&":
        return "it runs in the background, and nothing takes its status", "Remove the `&`, or end with `wait $!`."
    later = [one for one in script.root.named_children if one.start_byte >= node.end_byte and one.type != "comment"]
    if stops or not later or any(one.type in _TESTS for one in later):
        return None
    fix = "Add `|| exit` to this line." if _option(before, "e", "errexit") else "Start the entrypoint with `set -e`."
    return "the commands after it decide the exit status", fix


def crash_hidden(plan: Plan) -> Findings:
    """A run's result is its entrypoint's exit status, which is that of its last command.

    If training is followed by other commands without `set -e`, by `|| true`, or by `&`, a crash is reported as a
    success. Pipes are safe, since entrypoints run under `pipefail`. A script that looks at `$?`, sets a trap or tests
    its results is left alone.
    """
    if not plan.entrypoint or not (script := plan.entrypoint.script) or not (command := plan.entrypoint.command):
        return
    before = [other for other in script.commands if other.node.start_byte < command.node.start_byte]
    names = {other.words[0].value for other in before if other.words}
    if script.root.has_error or command.words[0].value == "exec" or "trap" in names:
        return
    if not (hidden := _hidden_by(script, command, before)) or any(_strays(script)):
        return
    rest = script.text.encode()[command.node.end_byte :].decode()
    if not re.search(_LOOKS_AT_STATUS, rest, re.MULTILINE):
        at = script_span(plan, script, command.words[0].start, command.words[-1].end)
        message = f"if training crashes, the run still succeeds: {hidden[0]}"
        # A sourced file may have run `set -e`.
        yield Finding(message, hidden[1], (at,), "warning" if names & {"source", "."} else "error")


RULES = (entrypoint_overrides_edit, override_not_passed, crash_hidden)
