"""out/ at two moments: at a commit, and as a build would leave it now."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tao_compile.project import git
from tao_compile.project.layout import OUT, RECORD
from tao_compile.project.outcome import Result
from tao_compile.project.record import parse_record
from tao_compile.values import Json

Reader = Callable[[Sequence[str]], dict[str, bytes]]  # by paths within out/; a file that is missing is left out


class Snapshot(NamedTuple):
    records: dict[str, Json]
    read: Reader
    parsed: dict[tuple[str, bytes], Json | None]


def _snapshot(names: Sequence[str], read: Reader, known: dict[tuple[str, bytes], Json | None]) -> Snapshot:
    """Most records are the same on both sides, and are parsed once."""
    found = ((path.partition("/")[0], text) for path, text in read([f"{name}/{RECORD}" for name in names]).items())
    parsed = {key: known[key] if key in known else parse_record(*key) for key in found}
    return Snapshot({name: record for (name, _), record in parsed.items() if record}, read, parsed)


def committed(prefix: str, commit: str | None) -> Snapshot:
    files = git.files_at(commit, f"{prefix}{OUT}/") if commit else {}

    def read(paths: Sequence[str]) -> dict[str, bytes]:
        known = [path for path in paths if path in files]
        return dict(zip(known, git.contents([files[path] for path in known]), strict=True))

    return _snapshot(sorted({path.partition("/")[0] for path in files}), read, {})


def current(root: str, result: Result, earlier: Snapshot) -> Snapshot:
    pending = result.pending or {}

    def content(path: str) -> bytes:
        name, _, below = path.partition("/")
        if name in pending:
            return pending[name][below]
        with open(f"{root}/{OUT}/{path}", "rb", buffering=0) as file:
            return file.readall()

    names = [name for name, state in result.states.items() if state != "removed" and not name.startswith("_")]
    return _snapshot(names, lambda paths: {path: content(path) for path in paths}, earlier.parsed)
