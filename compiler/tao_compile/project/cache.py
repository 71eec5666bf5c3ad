"""Remembers which files each run read and wrote. It only saves time: whatever it cannot vouch for is compiled.

This module is all that an unchanged project loads, so it imports nothing heavy.
"""

import contextlib
import json
import os
import sys
import zlib
from hashlib import sha256
from importlib.machinery import PathFinder
from typing import Any

from tao_compile.bundled import PACKAGE, SHIPPED, bundled
from tao_compile.diagnostics import Diagnostic, Span
from tao_compile.project.fingerprints import Fingerprints
from tao_compile.project.layout import CACHE, OUT
from tao_compile.project.outcome import Holding, Outcome, Result

_FILE = "build.json"
_LIBRARIES = ("yaml", "omegaconf", "hydra", "jsonschema", "jsonschema_rs", "tomli_w", "tree_sitter", "tree_sitter_bash")


def _identity(root: str) -> str:
    """This compiler, as installed, in this very folder. A cache from anywhere else is not trusted."""
    paths = [spec.origin for name in _LIBRARIES if (spec := PathFinder.find_spec(name)) and spec.origin]
    for top in (PACKAGE, bundled("schemas"), bundled("profiles")):
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders if name not in ("__pycache__", "_bundled")]
            paths += [f"{folder}/{name}" for name in files]
    stamps = [(path, (status := os.stat(path)).st_size, status.st_ctime_ns) for path in sorted(paths)]
    return sha256(repr((sys.version, root, os.stat(root).st_ino, stamps)).encode()).hexdigest()


def _diagnostic(stored: list[Any]) -> Diagnostic:
    rule, severity, message, fix, at, related, runs = stored
    return Diagnostic(rule, severity, message, fix, Span(*at), tuple(Span(*span) for span in related), tuple(runs))


def folders_in_out(root: str) -> list[str]:
    try:
        return sorted(os.listdir(os.path.join(root, OUT)))
    except OSError:
        return []


class Cache:
    def __init__(self, root: str) -> None:
        self.root = root
        self.identity = _identity(root)
        self.stored = self._read()
        self.prints = Fingerprints(root, self.stored.get("stamps"))

    def _read(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError), open(os.path.join(self.root, CACHE, _FILE), "rb") as file:
            seal, body = file.readline(), file.read()
            if seal == self._seal(body):
                stored: dict[str, Any] = json.loads(body)
                return stored
        return {}

    def _seal(self, body: bytes) -> bytes:
        return f"{self.identity} {zlib.crc32(body)}\n".encode()

    def whole_result(self, project_file: str) -> Result | None:
        """The last build's result, if it left nothing to do and no file has changed since."""
        whole, runs = self.stored.get("whole"), self.stored.get("runs", {})
        if not whole or project_file not in whole["files"] or whole["folders"] != folders_in_out(self.root):
            return None
        if not self.prints.match(whole["files"]) or not all(self._is_current(entry) for entry in runs.values()):
            return None
        read = {path for entry in runs.values() for path, digest in entry["inputs"].items() if digest}
        inputs = sorted(path for path in read | set(whole["inputs"]) if not path.startswith(SHIPPED))
        return Result(
            [*map(_diagnostic, whole["diagnostics"])], {name: entry["state"] for name, entry in runs.items()}, inputs
        )

    def _is_current(self, entry: dict[str, Any]) -> bool:
        return self.prints.match(entry["inputs"]) and self.prints.match(entry["outputs"])

    def outcome(self, name: str, key: str) -> Outcome | None:
        """`key` stands for what tao.yaml says of the run."""
        entry = self.stored.get("runs", {}).get(name)
        if not entry or entry["key"] != key or not self._is_current(entry):
            return None
        holdings = tuple(
            Holding(kind, identity, where, Span(*at), resumed)
            for kind, identity, where, at, resumed in entry["holdings"]
        )
        return Outcome(
            name,
            entry["state"],
            tuple(map(_diagnostic, entry["diagnostics"])),
            holdings,
            entry["inputs"],
            entry["outputs"],
        )

    def save(self, outcomes: dict[str, tuple[str, Outcome]], whole: dict[str, Any] | None) -> None:
        """`outcomes` are the runs that out/ now holds, each with its key."""
        runs = {
            name: {
                "key": key,
                "state": "held" if outcome.state == "held" else "unchanged",
                "diagnostics": outcome.diagnostics,
                "holdings": outcome.holdings,
                "inputs": outcome.inputs,
                "outputs": outcome.outputs,
            }
            for name, (key, outcome) in outcomes.items()
        }
        self.stored = {"runs": runs if whole else self.stored.get("runs", {}) | runs, "whole": whole}
        self._write()

    def save_stamps(self) -> None:
        """Files that were too fresh to stamp last time need not be read again."""
        if self.prints.stamps != self.stored.get("stamps"):
            self._write()

    def _write(self) -> None:
        folder = os.path.join(self.root, CACHE)
        body = json.dumps(self.stored | {"stamps": self.prints.stamps}, separators=(",", ":")).encode()
        with contextlib.suppress(OSError):  # a read-only or full disk only costs time
            os.makedirs(folder, exist_ok=True)
            for name, content in ((".gitignore", b"*\n"), (_FILE, self._seal(body) + body)):
                with open(
                    os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o666),
                    "wb",
                ) as file:
                    file.write(content)
