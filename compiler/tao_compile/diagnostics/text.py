"""Diagnostics for people: the source line, a caret, the related places and the fix."""

from collections.abc import Sequence

import click

from tao_compile.diagnostics import COMMAND_LINE, Diagnostic, Span

_WIDTH = 140
_RUNS_NAMED = 3


def _excerpt(span: Span, arrow: str, caret: str, colour: str, gutter: int) -> list[str]:
    def margin(text: str = "") -> str:
        return click.style(f"{text:>{gutter}} |", fg="blue", bold=True)

    is_argument = span.file == COMMAND_LINE
    place = "command-line argument" if is_argument else f"{span.file}:{span.line}:{span.column}"
    lines = [f"{' ' * gutter}{click.style(arrow, fg='blue', bold=True)} {place}"]
    if span.text:
        start = max(0, span.column - _WIDTH // 2) if len(span.text) > _WIDTH else 0
        shown = "".join(char if char.isprintable() else " " for char in span.text[start : start + _WIDTH])
        offset = span.column - 1 - start
        carets = caret * max(1, min(span.length, len(shown) - offset))
        lines.append(f"{margin('' if is_argument else str(span.line))} {shown}")
        lines.append(f"{margin()} {' ' * offset}{click.style(f'{carets} {span.label}'.rstrip(), fg=colour, bold=True)}")
    return lines


def _one(diagnostic: Diagnostic) -> str:
    colour = "red" if diagnostic.severity == "error" else "yellow"
    gutter = max(len(str(span.line)) for span in (diagnostic.at, *diagnostic.related))
    heading = click.style(f"{diagnostic.severity}[{diagnostic.rule}]", fg=colour, bold=True)
    lines = [f"{heading}: {click.style(diagnostic.message, bold=True)}"]
    lines += _excerpt(diagnostic.at, "-->", "^", colour, gutter)
    for span in diagnostic.related:
        lines += _excerpt(span, ":::", "-", "blue", gutter)
    if runs := diagnostic.runs:
        more = f" and {len(runs) - _RUNS_NAMED} more" if len(runs) > _RUNS_NAMED else ""
        lines.append(f"{' ' * gutter} = run{'s' * (len(runs) > 1)}: {', '.join(runs[:_RUNS_NAMED])}{more}")
    lines.append(f"{' ' * gutter} = {click.style('fix', fg='green', bold=True)}: {diagnostic.fix}")
    return "\n".join(lines)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def as_text(diagnostics: Sequence[Diagnostic]) -> str:
    """Styled text. `click.echo` strips the colour unless it writes to a terminal."""
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    total = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
    return "\n\n".join([*map(_one, diagnostics), total])
