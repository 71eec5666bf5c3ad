"""Reads a shell script with tree-sitter: its commands, and their words as far as they can be known."""

import shlex
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

UNKNOWN = "\0"  # stands for what a variable or a command substitution gives
_EXPANSIONS = {
    "simple_expansion",
    "expansion",
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
    "ansi_c_string",
    "brace_expression",
}
_BRANCHES = {"if_statement", "case_statement", "while_statement", "for_statement", "function_definition"}


class Word(NamedTuple):
    value: str  # with quotes removed
    source: str
    start: int  # in bytes
    end: int
    row: int

    @property
    def known(self) -> bool:
        return UNKNOWN not in self.value


class Command(NamedTuple):
    words: tuple[Word, ...]
    assignments: tuple[Word, ...]  # `NAME=value` before the command, or after `export`
    conditional: bool  # inside a branch, a loop or a function
    node: "Node"


class Script(NamedTuple):
    text: str
    commands: tuple[Command, ...]  # in source order
    root: "Node"


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _descend(root: "Node", stop_at: set[str]) -> Iterator[tuple["Node", bool]]:
    stack = [(root, False)]
    while stack:
        node, conditional = stack.pop()
        yield node, conditional
        if node.type not in stop_at:
            stack += [(child, conditional or node.type in _BRANCHES) for child in reversed(node.children)]


def _word(node: "Node", source: bytes) -> Word:
    pieces, position = [], node.start_byte
    for inner, _ in _descend(node, _EXPANSIONS):
        if inner.type in _EXPANSIONS:
            pieces += [source[position : inner.start_byte], UNKNOWN.encode()]
            position = inner.end_byte
    text = b"".join([*pieces, source[position : node.end_byte]]).decode().replace("\\\n", "")
    try:
        value = "".join(shlex.split(text))
    except ValueError:
        value = UNKNOWN
    # The row is counted here: reading `start_point` is unsafe in some releases of the binding.
    row = source.count(b"\n", 0, node.start_byte)
    return Word(value, source[node.start_byte : node.end_byte].decode(), node.start_byte, node.end_byte, row)


def _words_after_redirects(command: "Node") -> list["Node"]:
    """The grammar files `b=1` in `run > log b=1` under the redirect."""
    parent = command.parent
    redirects = parent.children_by_field_name("redirect") if parent and parent.type == "redirected_statement" else []
    return [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]


@lru_cache(maxsize=256)
def read_script(text: str) -> Script:
    source = text.encode()
    root = _parser().parse(source).root_node
    commands = []
    for node, conditional in _descend(root, set()):
        if node.type in ("command", "declaration_command"):
            parts = [child for child in node.children if not child.type.endswith("_redirect")]
            words = [part for part in parts if part.type != "variable_assignment"] + _words_after_redirects(node)
            assignments = [_word(part, source) for part in parts if part.type == "variable_assignment"]
            commands.append(
                Command(tuple(_word(word, source) for word in words), tuple(assignments), conditional, node)
            )
    return Script(text, tuple(commands), root)
