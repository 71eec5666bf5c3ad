"""Talking to the user: notes and progress on stderr, tables on stdout, questions, and waiting."""

import time
from collections.abc import Iterator, Sequence

import click

from tao_apply.errors import Failure
from tao_apply.redaction import redacted

TIMED_OUT = 124  # as timeout(1)
_REMINDER_SECONDS = 30


def say(text: str) -> None:
    click.echo(redacted(text), err=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def duration(seconds: float) -> str:
    unit, size = next((one for one in (("d", 86400), ("h", 3600), ("m", 60)) if seconds >= 2 * one[1]), ("s", 1))
    return f"{max(int(seconds // size), 0)}{unit}"


def confirm(action: str, things: Sequence[object], yes: bool) -> None:
    say("\n  ".join([f"This will {action}:", *map(str, things)]))
    try:
        agreed = yes or click.confirm("Go on?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise Failure("not confirmed, so nothing was changed", "Answer `y`, or pass `--yes`.")


class Wait:
    """Paces a polling loop, shows what it waits for, and fails when its time is up."""

    def __init__(self, seconds: float | None = None, fix: str = "") -> None:
        self._began = self._shown_at = time.monotonic()
        self._seconds, self._fix, self._shown = seconds, fix, ""

    def __iter__(self) -> Iterator[None]:
        pause = 0.2
        while True:
            yield
            if self._seconds is not None and time.monotonic() - self._began >= self._seconds:
                raise Failure(f"timed out after {self._seconds:g} s. {self._shown}".strip(), self._fix, TIMED_OUT)
            time.sleep(pause)
            pause = min(pause * 1.25, 5)

    def bounded(self, seconds: float) -> "Wait":
        """This wait if it has a limit, else a new one that has."""
        return self if self._seconds is not None else Wait(seconds, self._fix)

    def show(self, text: str, remind: bool = True) -> None:
        now = time.monotonic()
        if text != self._shown or (remind and now - self._shown_at >= _REMINDER_SECONDS):
            say(f"[{duration(now - self._began)}] {text}")
            self._shown, self._shown_at = text, now
