"""Remembers which files each run read and wrote. It only saves time: whatever it cannot vouch for is compiled.

This module is all that an unchanged project loads, so it imports nothing heavy.
"""

import contextlib
import json
import os
import sys
import time
import zlib
from hashlib import sha256
from importlib.machinery import PathFinder
from typing import Any

from tao_compile.bundled import PACKAGE, SHIPPED, bundled
from tao_compile.diagnostics import Diagnostic, Span
from tao_compile.project.builder.fingerprints import Fingerprints, combined, settled
from tao_compile.project.layout import CACHE, GITOPS, OUT
from tao_compile.project.outcome import Holding, Outcome, Result

_FILE = "build.json"
_Entry = dict[str, Any]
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


def names_in_out(root: str, below: str = "") -> list[str]:
    try:
        return sorted(os.listdir(os.path.join(root, OUT, below)))
    except OSError:
        return []


def gitops_in_out(root: str) -> list[str]:
    folders = (f"{GITOPS}/{environment}" for environment in names_in_out(root, GITOPS))
    return [f"{folder}/{name}" for folder in folders for name in names_in_out(root, folder)]


def listing_of_out(root: str) -> list[str]:
    """Where something may turn up that a build would remove."""
    return names_in_out(root) + gitops_in_out(root)


class Cache:
    """An entry lists files, with one digest of all their contents and, if none was fresh, one of all their stamps."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.fingerprints = Fingerprints(root)
        self._began = self._staged = time.time_ns()
        self._identity = _identity(root)
        stored = self._read()
        self._runs: dict[str, _Entry] = stored.get("runs", {})
        self._whole: _Entry | None = stored.get("whole")
        self._current: dict[str, bool] = {}
        self._served: set[str] = set()
        self._restamped = False

    def _read(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError), open(os.path.join(self.root, CACHE, _FILE), "rb") as file:
            seal, body = file.readline(), file.read()
            if seal == self._seal(body):
                stored: dict[str, Any] = json.loads(body)
                return stored
        return {}

    def _seal(self, body: bytes) -> bytes:
        return f"{self._identity} {zlib.crc32(body)}\n".encode()

    def _is_current(self, name: str, entry: _Entry) -> bool:
        if name not in self._current:
            inputs, outputs = entry["read"] + entry["sought"], entry["outputs"]
            stamps = self.fingerprints.stamps(inputs, shared=True) + self.fingerprints.stamps(outputs)
            stamp = hash(tuple(stamps))
            current = (
                stamp == entry["stamp"] or combined(map(self.fingerprints.of, inputs + outputs)) == entry["content"]
            )
            if current and stamp != entry["stamp"] and settled(stamps, self._began):
                entry["stamp"], self._restamped = stamp, True
            self._current[name] = current
        return self._current[name]

    def _entry(self, inputs: dict[str, str | None], outputs: dict[str, str | None], written: bool) -> _Entry:
        read = [path for path, digest in inputs.items() if digest]
        sought = [path for path, digest in inputs.items() if not digest]
        digests = [*(inputs[path] for path in read + sought), *outputs.values()]
        input_stamps, output_stamps = (
            self.fingerprints.stamps(read + sought, shared=True),
            self.fingerprints.stamps(outputs),
        )
        stamps = input_stamps + output_stamps
        # A stamp stands for a digest only if the file has not changed since that was taken.
        reliable = (
            settled(input_stamps, self._began)
            and settled(output_stamps, self._staged if written else self._began)
            and all(bool(digest) == any(stamp) for digest, stamp in zip(digests, stamps, strict=True))
        )
        stamp = hash(tuple(stamps)) if reliable else None
        return {"read": read, "sought": sought, "outputs": [*outputs], "content": combined(digests), "stamp": stamp}

    def whole_result(self, project_file: str) -> Result | None:
        """The last build's result, if it left nothing to do and no file has changed since."""
        whole = self._whole
        if not whole or project_file not in whole["read"] or whole["folders"] != listing_of_out(self.root):
            return None
        if not all(self._is_current(name, entry) for name, entry in (("", whole), *self._runs.items())):
            return None
        read = {path for entry in (whole, *self._runs.values()) for path in entry["read"]}
        states = {name: entry["state"] for name, entry in self._runs.items()}
        inputs = sorted(path for path in read if not path.startswith(SHIPPED))
        return Result([*map(_diagnostic, whole["diagnostics"])], states, inputs)

    def outcome(self, name: str, key: str) -> Outcome | None:
        """`key` stands for what tao.yaml says of the run. The outcome names its inputs, but has no digests."""
        entry = self._runs.get(name)
        if not entry or entry["key"] != key or not self._is_current(name, entry):
            return None
        self._served.add(name)
        holdings = (
            Holding(kind, held, where, Span(*at), resumed) for kind, held, where, at, resumed in entry["holdings"]
        )
        diagnostics = tuple(map(_diagnostic, entry["diagnostics"]))
        return Outcome(name, entry["state"], diagnostics, tuple(holdings), dict.fromkeys(entry["read"], "cached"))

    def staging_done(self) -> None:
        """Until now, nobody else could touch the files that this build wrote."""
        self._staged = time.time_ns()

    def save(self, outcomes: dict[str, tuple[str, Outcome]], whole: dict[str, Any] | None) -> None:
        """`outcomes` are the runs that out/ now holds, each with its key. `whole` is given if they are all."""
        self.fingerprints.forget()
        runs = {} if whole else self._runs
        for name, (key, outcome) in outcomes.items():
            if name in self._served:
                runs[name] = self._runs[name]
                continue
            runs[name] = self._entry(outcome.inputs or {}, outcome.outputs or {}, bool(outcome.differing)) | {
                "key": key,
                "state": "held" if outcome.state == "held" else "unchanged",
                "diagnostics": outcome.diagnostics,
                "holdings": outcome.holdings,
            }
        self._runs, self._whole = runs, None
        if whole:
            files = dict(whole["files"])
            inputs = {path: files.pop(path) for path in whole["inputs"]}
            summary = {"folders": whole["folders"], "diagnostics": whole["diagnostics"]}
            self._whole = self._entry(inputs, files, written=False) | summary
        self._write()

    def save_stamps(self) -> None:
        """Files that were too fresh to stamp last time need not be read again."""
        if self._restamped:
            self._write()

    def _write(self) -> None:
        folder = os.path.join(self.root, CACHE)
        body = json.dumps({"runs": self._runs, "whole": self._whole}, separators=(",", ":")).encode()
        # A read-only or full disk only costs time, and the seal shows a write that was cut short.
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            for name, parts in ((".gitignore", [b"*\n"]), (_FILE, [self._seal(body), body])):
                flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
                with open(os.open(os.path.join(folder, name), flags, 0o666), "wb") as file:
                    file.writelines(parts)
