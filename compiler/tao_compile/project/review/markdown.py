"""The report for a pull request. It is cut until it fits in one comment."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tao_compile.project.review import wording
from tao_compile.project.review.picture import picture
from tao_compile.values import Json

_COMMENT_BYTES = 60_000  # GitHub takes 65,536 characters
_ROWS = (200, 100, 50, 20, 10, 5, 2, 1)
_PICTURES, _LONGEST = 8, 400


def _code(text: str) -> str:
    """Within a code span nothing is markup, a mention or a link."""
    text = wording.escaped(text[:_LONGEST])
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`" if text else ""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    # A bar ends a cell even within a code span. Renderers disagree on a backslash before an escaped one.
    for cells in (heads, ["---"] * len(heads), *rows):
        escaped = (cell.replace("\\|", "\\ |").replace("|", "\\|") for cell in cells)
        yield f"| {' | '.join(escaped)} |"
    yield ""


def _more(items: Sequence[Any], most: int, what: str) -> list[str]:
    return [f"And {len(items) - most} more {what}: `tao-compile diff` lists them all.", ""] if len(items) > most else []


def _run_row(run: Json) -> list[str]:
    facts = [_code(str(run.get(key, ""))) for key in ("profile", "queue", "image")]
    notes = [wording.start_of(run, _code), *wording.remarks(run, _code)]
    return [_code(run["name"]), run["status"], run.get("shape", ""), *facts, "; ".join(filter(None, notes))]


def _changes(report: Json, most: int) -> Iterator[str]:
    shown = report | {"changes": report["changes"][:most]}
    for runs, changes in wording.by_runs(shown).items():
        yield from (f"**Changed in** {wording.named(runs, _code)}", "")
        rows = [[_code(wording.key_of(change)), *wording.values_of(change, _code)] for change in changes]
        yield from _table(("Key", "Before", "After"), rows)
    yield from _more(report["changes"], most, "changes")


def _pictures(report: Json, most: int) -> Iterator[str]:
    layouts: dict[str, list[str]] = {}
    for run in report["runs"]:
        if run.get("groups"):
            layouts.setdefault(picture(run["groups"]), []).append(run["name"])
    for drawing, runs in list(layouts.items())[:most]:
        yield from (
            f"**Layout of** {wording.named(tuple(runs), _code)}",
            "",
            "```mermaid",
            drawing,
            "```",
            "",
        )
    if len(layouts) > most:
        yield from (f"And {len(layouts) - most} more layouts.", "")


def _lines(report: Json, most: int) -> Iterator[str]:
    yield from (f"### Training runs: {wording.headline(report)}", "")
    yield from (f"GPUs: {wording.gpu_totals(report)}. Against {_code(report['revision'])}.", "")
    warnings = [*wording.warnings(report, _code)]
    for text in warnings[:most]:
        yield from ("> [!WARNING]", f"> {text}", "")
    yield from _more(warnings, most, "warnings")
    if runs := report["runs"]:
        heads = ("Run", "Change", "Shape", "Profile", "Queue", "Image", "Notes")
        yield from (*_table(heads, [*map(_run_row, runs[:most])]), *_more(runs, most, "runs"))
    yield from _changes(report, most)
    if commands := report["teardown"]:
        shown = [wording.escaped(command) for command in commands[:most] if len(command) < most * 200]
        yield from (wording.TEARDOWN, "", "```sh", *shown, "```", "", *_more(commands, len(shown), "commands"))
    yield from _pictures(report, min(most, _PICTURES))


def as_markdown(report: Json) -> str:
    for most in _ROWS:
        text = "\n".join(_lines(report, most)).rstrip()
        if len(text.encode()) <= _COMMENT_BYTES:
            break
    return text
