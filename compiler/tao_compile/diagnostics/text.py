"""Diagnostics for people: the source line, a caret, the related places and the fix."""

from collections import Counter
from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

import click

from tao_compile.diagnostics import COMMAND_LINE, Diagnostic, Span, runs_named
from tao_compile.diagnostics.credentials import masked

_WIDTH = 140  # characters of a source line
_WARNINGS_OF_A_RULE = 25


def printable(text: str) -> str:
    """Users' text must not move the cursor, set a colour or start a line of its own."""
    return "".join(char if char.isprintable() else "    " if char == "\t" else " " for char in text)


def _columns(text: str) -> int:
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def _blue(text: str) -> str:
    return click.style(text, fg="blue", bold=True)


def _source(span: Span, caret: str, colour: str, gutter: int) -> list[str]:
    """The line, cut to what is around the span, and the carets under it."""
    margin = _blue(f"{'':>{gutter}} |")
    if not span.text:
        return [f"{margin} {click.style(printable(span.label), fg=colour, bold=True)}"] if span.label else []
    index = span.column - 1
    start = max(0, min(index - _WIDTH // 2, len(span.text) - _WIDTH))
    shown, index = span.text[start : start + _WIDTH], index - start
    lead, tail = "..." * (start > 0), "..." * (start + _WIDTH < len(span.text))
    carets = caret * max(1, _columns(printable(shown[index : index + span.length])))
    mark = click.style(f"{carets} {printable(span.label)}".rstrip(), fg=colour, bold=True)
    number = margin if span.file == COMMAND_LINE else _blue(f"{span.line:>{gutter}} |")
    return [
        f"{number} {lead}{printable(shown)}{tail}",
        f"{margin} {' ' * _columns(lead + printable(shown[:index]))}{mark}",
    ]


def _one(diagnostic: Diagnostic) -> str:
    colour = "red" if diagnostic.severity == "error" else "yellow"
    at, related = diagnostic.at, diagnostic.related
    gutter = max(len(str(span.line)) for span in (at, *related))
    indent = " " * gutter
    heading = click.style(f"{diagnostic.severity}[{diagnostic.rule}]", fg=colour, bold=True)
    lines = [
        f"{heading}: {click.style(printable(diagnostic.message), bold=True)}",
        f"{indent}{_blue('-->')} {printable(at.place)}",
        *([_blue(f"{indent} |")] if at.text else []),
        *_source(at, "^", colour, gutter),
    ]
    for before, span in zip((at, *related), related, strict=False):
        if span.file != before.file or not span.text:
            lines.append(f"{indent}{_blue(':::')} {printable(span.place)}")
        lines += _source(span, "-", "blue", gutter)
    lines.append(_blue(f"{indent} |"))
    if runs := diagnostic.runs:
        lines.append(f"{indent} {_blue('=')} run{'s' * (len(runs) > 1)}: {printable(runs_named(runs))}")
    lines.append(f"{indent} {_blue('=')} {click.style('fix', fg='green', bold=True)}: {printable(diagnostic.fix)}")
    return "\n".join(lines)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _unrepetitive(diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    seen: Counter[str] = Counter()
    for diagnostic in diagnostics:
        seen[diagnostic.rule] += diagnostic.severity == "warning"
        if diagnostic.severity == "error" or seen[diagnostic.rule] <= _WARNINGS_OF_A_RULE:
            yield diagnostic


def as_text(diagnostics: Sequence[Diagnostic]) -> str:
    """Styled text. `click.echo` strips the colour unless it writes to a terminal."""
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    total = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
    rules = {diagnostic.rule for diagnostic in diagnostics}
    hint = f"For more, run `tao-compile explain {rules.pop() if len(rules) == 1 else 'RULE'}`.\n" if rules else ""
    shown = [*_unrepetitive(diagnostics)]
    if more := len(diagnostics) - len(shown):
        hint += f"{more} more of these warnings are not shown; `check --report json` lists them all.\n"
    return "\n\n".join([*(_one(masked(diagnostic)) for diagnostic in shown), hint + total])
