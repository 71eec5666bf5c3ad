"""What the compiler says about its input, and where."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
COMMAND_LINE = "<argument>"
_RUNS_NAMED = 3


class Span(NamedTuple):
    """A place in a file, or a command-line argument. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    length: int = 1
    text: str = ""  # the whole source line
    label: str = ""  # what this place contributes to the problem

    def saying(self, label: str) -> "Span":
        return self._replace(label=label)

    @property
    def place(self) -> str:
        return "command-line argument" if self.file == COMMAND_LINE else f"{self.file}:{self.line}:{self.column}"


def argument(text: str) -> Span:
    return Span(COMMAND_LINE, length=len(text), text=text)


class Diagnostic(NamedTuple):
    rule: str
    severity: Severity
    message: str
    fix: str
    at: Span
    related: tuple[Span, ...] = ()
    runs: tuple[str, ...] = ()


def error(rule: str, at: Span, message: str, fix: str, *related: Span) -> Diagnostic:
    return Diagnostic(rule, "error", message, fix, at, related)


def warning(rule: str, at: Span, message: str, fix: str, *related: Span) -> Diagnostic:
    return Diagnostic(rule, "warning", message, fix, at, related)


class Refusal(Exception):
    """Input that a stage cannot go on with."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics


def refuse(rule: str, at: Span, message: str, fix: str, *related: Span) -> Refusal:
    return Refusal(error(rule, at, message, fix, *related))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def runs_named(runs: Sequence[str]) -> str:
    more = f" and {len(runs) - _RUNS_NAMED} more" if len(runs) > _RUNS_NAMED else ""
    return ", ".join(runs[:_RUNS_NAMED]) + more


def _wording(diagnostic: Diagnostic) -> str:
    """The message, less what differs between runs that share a fault: their figures, and names made from theirs."""
    message = re.sub(r"(?<![\w.-])[\w.-]++(?<=-)<digest>|\b\d+\b", "", diagnostic.message)
    for run in diagnostic.runs[:1]:
        name = re.sub(r"\b\d+\b", "", run.partition("/")[0])
        message = message.replace(f"`{name}", "`").replace(f"/{name}", "/")
    return message


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for each cause, naming every run that it affects, in source order."""
    first: dict[object, Diagnostic] = {}
    runs: dict[object, dict[str, None]] = {}
    messages: dict[object, list[str]] = {}
    for diagnostic in diagnostics:
        kind = (diagnostic.rule, diagnostic.severity, diagnostic.at[:3], _wording(diagnostic))
        # Within one run, different messages are different faults.
        said = messages.setdefault((kind, diagnostic.runs), [])
        if diagnostic.message not in said:
            said.append(diagnostic.message)
        cause = (kind, said.index(diagnostic.message))
        first.setdefault(cause, diagnostic)
        runs.setdefault(cause, {}).update(dict.fromkeys(diagnostic.runs))
    merged = (diagnostic._replace(runs=tuple(runs[cause])) for cause, diagnostic in first.items())
    return sorted(merged, key=lambda diagnostic: (diagnostic.at[:3], diagnostic.rule))
