"""The sentences that the text and the Markdown report share. `quote` marks what a user wrote."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from tao_compile.diagnostics.text import counted
from tao_compile.values import Json

Quote = Callable[[str], str]
_STALE = "out/ is stale. This shows what `tao-compile build` would write."
TEARDOWN = "These are long-lived, and stay until they are deleted. Once nothing runs on them:"
_RUNS_NAMED, _LONGEST_VALUE = 10, 160


def escaped(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def headline(report: Json) -> str:
    counts = Counter(run["status"] for run in report["runs"] if run["status"] != "not deployed")
    counts.update(run["previous"]["fate"] for run in report["runs"] if "previous" in run)
    order = ("started", "replaced", "removed", "updated", "left running", "cancelled")
    parts = [f"{counts[status]} {status}" for status in order if counts[status]] or ["none starts or stops"]
    return ", ".join([*parts, f"{report['unchanged']} unchanged"])


def gpu_totals(report: Json) -> str:
    gpus = report["gpus"]
    peak = f"; up to {gpus['after'] + gpus['leftRunning']} until the runs that are left running end"
    return f"{gpus['before']} before, {gpus['after']} after{peak if gpus['leftRunning'] else ''}"


def start_of(run: Json, quote: Quote) -> str:
    source = quote(run.get("resumesFrom", ""))
    return {
        "step 0": "starts from step 0",
        "resumes": f"resumes from {source}",
        "resumes if it finds a checkpoint": f"resumes from any checkpoint in {source}",
    }.get(run.get("start", ""), "")


def remarks(run: Json, quote: Quote) -> Iterator[str]:
    if old := run.get("previous"):
        yield f"{quote(old['id'])} is {old['fate']}, with {counted(old['gpus'], 'GPU')}, unless it has ended"
    if tool := run.get("handedTo"):
        yield f"{quote(tool)} now applies it, and starts it if the cluster does not have it"
    elif run["status"] == "updated":
        yield "no new run starts"
    if run["status"] == "replaced" and not run["explained"]:
        yield f"no setting differs, but the objects do; see {quote('out/' + run['run'])}"


def warnings(report: Json, quote: Quote) -> Iterator[str]:
    if report["stale"]:
        yield _STALE
    if runs := report["relaunched"]:
        yield (
            f"Only a new compiler or shipped file restarts {named(tuple(runs), quote)}. If that is not "
            "meant, restore each one's folder in out/ from the revision compared with, and build."
        )
    for found in report["emptyResumes"]:
        fix = f"Set `resume` to {quote(found['first'])}." if "first" in found else "Keep that run's storage settings."
        yield (
            f"{quote(found['run'])} will not find the checkpoints of {quote(found['resume'])}, "
            f"which are in {quote(found['folder'])}. {fix}"
        )
    for found in report["sharedFolders"]:
        yield (
            f"{quote(found['old'])} and {quote(found['new'])} both write to {quote(found['folder'])}. "
            "Merge only once the old run has ended."
        )


def _spelled(value: Any, other: Any) -> str:
    """A long text is cut around the place where it starts to differ."""
    plain = type(value) is str and value == value.strip() != "" and type(other) in (str, type(None))
    text = value if plain else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_VALUE:
        return str(text)
    rival = other if plain and other else json.dumps(other, ensure_ascii=False)
    same = next((index for index, pair in enumerate(zip(text, rival, strict=False)) if pair[0] != pair[1]), len(rival))
    start = max(0, min(same - 40, len(text) - _LONGEST_VALUE))
    return f"{'...' * (start > 0)}{text[start : start + _LONGEST_VALUE]}{'...' * (start + _LONGEST_VALUE < len(text))}"


def values_of(change: Json, quote: Quote) -> tuple[str, str]:
    old, new = (
        quote(_spelled(change[side], change.get(other))) if side in change else "(unset)"
        for side, other in (("old", "new"), ("new", "old"))
    )
    return old, new


def key_of(change: Json) -> str:
    section, key = change["section"], change["key"]
    return str(f"{section}.{key}" if section in ("infra", "profile") else key)


def by_runs(report: Json) -> dict[tuple[str, ...], list[Json]]:
    """Changes that touch the same runs are shown together, and once."""
    groups: dict[tuple[str, ...], list[Json]] = {}
    for change in report["changes"]:
        groups.setdefault(tuple(change["runs"]), []).append(change)
    return groups


def named(runs: tuple[str, ...], quote: Quote) -> str:
    more = len(runs) - _RUNS_NAMED
    return ", ".join(map(quote, runs[:_RUNS_NAMED])) + (f" and {more} more" if more > 0 else "")
