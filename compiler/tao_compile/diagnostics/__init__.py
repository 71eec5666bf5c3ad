"""What the compiler says about its input, and where."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
COMMAND_LINE = "<argument>"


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


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for each cause, naming every run that it affects, in source order."""
    first: dict[object, Diagnostic] = {}
    runs: dict[object, dict[str, None]] = {}
    for diagnostic in diagnostics:
        cause = (diagnostic.rule, diagnostic.at[:3], diagnostic.message)
        first.setdefault(cause, diagnostic)
        runs.setdefault(cause, {}).update(dict.fromkeys(diagnostic.runs))
    merged = (diagnostic._replace(runs=tuple(runs[cause])) for cause, diagnostic in first.items())
    return sorted(merged, key=lambda diagnostic: (diagnostic.at[:3], diagnostic.rule))
