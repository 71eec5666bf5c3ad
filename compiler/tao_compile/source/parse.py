"""Builds a Document from libyaml's events, which is twice as fast as PyYAML's own loader."""

import re
from typing import Any

import yaml
from yaml import events
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from tao_compile import limits
from tao_compile.diagnostics import Refusal, refuse
from tao_compile.source.document import Document, Mark
from tao_compile.source.scalars import SCALAR_TAGS, TAG, plain, tagged

_CONTAINER_TAGS = {None, "!", TAG + "map", TAG + "seq"}
_SURROGATE_PAIR = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
_TOO_DEEP = (f"nesting is past the limit of {limits.NESTING} levels", "Flatten it.")
_ODD_SPACE = ("a no-break or invisible space is used here, which YAML reads as text", "Retype it with plain spaces.")
_ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


def _join_surrogates(match: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, which libyaml refuses."""
    return bytes.fromhex(match[1] + match[2]).decode("utf-16-be") if match[1] else match[0]


def parse(path: str, content: bytes) -> Document:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        before = content[: problem.start]
        at = Document(path, "").span_at((before.count(b"\n"), len(before.rpartition(b"\n")[2]), 1))
        message = f"the file's encoding is not UTF-8 (byte 0x{content[problem.start]:02x})"
        raise refuse("file-encoding", at, message, "Save the file as UTF-8.") from None
    if path.endswith(".json"):
        text = _SURROGATE_PAIR.sub(_join_surrogates, text)
    document = Document(path, text)
    try:
        _Builder(document).build()
    except yaml.MarkedYAMLError as problem:
        raise _syntax_error(document, problem) from None
    except yaml.reader.ReaderError as problem:
        ahead = text.encode()[: problem.position].decode(errors="ignore")
        at = document.span_at((ahead.count("\n"), len(ahead.rpartition("\n")[2]), 1))
        message = f"the control character U+{problem.character:04X} is not allowed; the encoding may not be UTF-8"
        raise refuse("file-encoding", at, message, "Remove the character, and save the file as UTF-8.") from None
    return document


def _syntax_error(document: Document, problem: yaml.MarkedYAMLError) -> Refusal:
    marks = (problem.problem_mark, problem.context_mark)
    spans = [document.span_at((mark.line, mark.column, 1)) for mark in marks if mark]
    at = spans[0]
    if re.match(r"[ -]*\t", at.text):
        return refuse("yaml-syntax", at, "a tab is used for indentation, which YAML forbids", "Indent with spaces.")
    if re.match(" *[\u00a0\u3000]", at.text):
        return refuse("yaml-syntax", at, *_ODD_SPACE)
    if "nesting" in str(problem.problem):
        return refuse("input-limit", at, *_TOO_DEEP)
    if conflict := re.search("^<<<<<<< ", document.text, re.MULTILINE):
        at = document.span_at((document.text.count("\n", 0, conflict.start()), 0, 0))
        return refuse("yaml-syntax", at, "the file holds an unresolved merge conflict", "Finish the merge.")
    context = [span.saying(problem.context or "") for span in spans[1:] if span.line != at.line]
    fix = "Check the indentation here, and quote text that holds `: `, ` #` or brackets."
    return refuse("yaml-syntax", at, f"this is not valid YAML: {problem.problem}", fix, *context)


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.next = CParser(document.text).get_event
        self.anchors: dict[str, tuple[Any, Mark, int, int]] = {}  # value, mark, values within, depth within
        self.values = 0
        self.deepest = 0

    def fail(self, rule: str, mark: Mark, message: str, fix: str, *related: Any) -> Refusal:
        return refuse(rule, self.document.span_at(mark), message, fix, *related)

    def build(self) -> None:
        self.next()
        seen = False
        while type(self.next()) is events.DocumentStartEvent:
            data, mark = self.node(self.next(), 0)
            self.next()
            if data is None:
                continue
            if seen:
                raise self.fail(
                    "yaml-syntax", mark, "the file holds several YAML documents", "Keep one document in each file."
                )
            if type(data) is not dict:
                raise self.fail("yaml-syntax", mark, "the file is not a map of keys", "Write `key: value` lines.")
            self.document.data, seen = data, True

    def node(self, event: Any, depth: int) -> tuple[Any, Mark]:
        start, end = event.start_mark, event.end_mark
        mark = (start.line, start.column, end.column - start.column if end.line == start.line else 0)
        kind = type(event)
        if kind is events.AliasEvent:
            return self.alias(event.anchor, mark, depth)
        values_before, deepest_before = self.values, self.deepest
        self.deepest = depth
        self.grow(1, depth, mark)
        if event.tag is not None and event.tag not in (SCALAR_TAGS if kind is events.ScalarEvent else _CONTAINER_TAGS):
            message = f"the YAML tag `{event.tag.replace(TAG, '!!')}` is not supported"
            raise self.fail("yaml-tag", mark, message, "Write a plain value. Quote text that starts with `!`.")
        if kind is events.ScalarEvent:
            value = self.scalar(event, mark)
        else:
            mark = (start.line, start.column, 0)
            value = (
                self.mapping(depth + 1, event.flow_style)
                if kind is events.MappingStartEvent
                else self.sequence(depth + 1)
            )
        if event.anchor:
            self.anchors[event.anchor] = (value, mark, self.values - values_before, self.deepest - depth)
        if deepest_before > self.deepest:
            self.deepest = deepest_before
        return value, mark

    def grow(self, values: int, depth: int, mark: Mark) -> None:
        self.values += values
        if depth > limits.NESTING:
            raise self.fail("input-limit", mark, *_TOO_DEEP)
        if self.values > limits.VALUES:
            message = f"with its aliases expanded, the file is past the limit of {limits.VALUES:,} values"
            raise self.fail("input-limit", mark, message, "Keep data in a volume, and settings in the file.")

    def alias(self, anchor: str, mark: Mark, depth: int) -> tuple[Any, Mark]:
        if anchor not in self.anchors:
            message = f"the alias `*{anchor}` has no finished anchor before it"
            raise self.fail(
                "yaml-syntax", mark, message, f"Define `&{anchor}` earlier in this file, or quote the text."
            )
        value, written, values, height = self.anchors[anchor]
        self.grow(values, depth + height, mark)
        self.deepest = max(self.deepest, depth + height)
        return value, written

    def scalar(self, event: Any, mark: Mark) -> Any:
        try:
            if event.tag is not None:
                return tagged(event.tag, event.value)
            return event.value if event.style else plain(event.value)
        except (ValueError, LookupError):
            raise self.fail("yaml-syntax", mark, "this is not a valid value of its type", "Quote it.") from None

    def sequence(self, depth: int) -> list[Any]:
        items: list[Any] = []
        marks = {}
        while type(event := self.next()) is not events.SequenceEndEvent:
            value, mark = self.node(event, depth)
            marks[len(items)] = (mark, mark)
            items.append(value)
        self.document.marks[id(items)] = marks
        return items

    def require_colon(self, key_mark: Mark) -> None:
        """YAML reads each of `{a:1, b=2, c: x,y}` as having a key with no value, which would then count as unset."""
        at = self.document.span_at(key_mark)
        if not at.text[at.column - 1 + at.length :].lstrip().startswith(":") and key_mark[2]:
            fix = "Write `key: value`, with a space after the colon. Quote a value that holds a comma."
            raise refuse("yaml-syntax", at, "YAML reads this as a key with no value", fix)

    def mapping(self, depth: int, in_braces: bool) -> dict[Any, Any]:
        data: dict[Any, Any] = {}
        marks: dict[Any, tuple[Mark, Mark]] = {}
        merged: list[dict[Any, Any]] = []
        while type(event := self.next()) is not events.MappingEndEvent:
            key, key_mark = self.node(event, depth)
            value, value_mark = self.node(self.next(), depth)
            if key == "<<" and not getattr(event, "style", None):
                parents = value if type(value) is list else [value]
                if any(type(parent) is not dict for parent in parents):
                    raise self.fail("yaml-syntax", key_mark, "`<<` merges maps only", "Give it a map's alias.")
                merged += reversed(parents)
                continue
            if key is None or type(key) is dict or type(key) is list:
                fix = "Quote the key. Text that starts with `{` or `[` needs quotes too."
                raise self.fail("yaml-syntax", key_mark, "a key must be a word or a number", fix)
            if type(key) is str and key.strip(_ODD_SPACES) != key and not getattr(event, "style", None):
                raise self.fail("yaml-syntax", key_mark, *_ODD_SPACE)  # as text pasted from a web page has
            if value is None and in_braces:
                self.require_colon(key_mark)
            if key in data:
                first = self.document.span_at(marks[key][0]).saying("first written here")
                raise self.fail("duplicate-key", key_mark, f"duplicate key `{key}`", "Merge the two into one.", first)
            data[key] = value
            marks[key] = (key_mark, value_mark)
        if merged:
            data = {key: value for source in (*merged, data) for key, value in source.items()}
            marks = {key: mark for parent in merged for key, mark in self.document.marks[id(parent)].items()} | marks
        self.document.marks[id(data)] = marks
        return data
