"""Content hashes of files, with a shortcut for those that the file system says are untouched."""

import os
import stat
import time
from hashlib import sha256

from tao_compile.bundled import SHIPPED, on_disk

# A file could change again within one tick of its file system's clock, and keep its stamp.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_000_000_000
_LARGEST = 64 * 1024 * 1024


class Fingerprints:
    def __init__(self, root: str, stamps: dict[str, list[str]] | None = None) -> None:
        self.root = root
        self.known = stamps or {}
        self.stamps: dict[str, list[str]] = {}  # for the next build: a path's stamp and hash
        self._seen: dict[str, str | None] = {}

    def forget(self) -> None:
        """After files were written."""
        self.known, self.stamps, self._seen = self.known | self.stamps, {}, {}

    def of(self, path: str) -> str | None:
        """A file's SHA-256, or None if there is none to read."""
        if path not in self._seen:
            try:
                self._seen[path] = self._hash(path)
            except (OSError, ValueError):
                self._seen[path] = None
        return self._seen[path]

    def match(self, expected: dict[str, str | None]) -> bool:
        return all(self.of(path) == digest for path, digest in expected.items())

    def _hash(self, path: str) -> str | None:
        real = on_disk(self.root, path) if path.startswith((SHIPPED, "/")) else f"{self.root}/{path}"
        status = os.stat(real)
        # Nothing can set the change time, so an edit that restores the modification time still shows.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        known = self.known.get(path)
        if known and known[0] == stamp:
            self.stamps[path] = known
            return known[1]
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
            return None
        settled = time.time_ns() - status.st_ctime_ns > (_TICK_NS if status.st_ctime_ns % 10**9 else _COARSE_TICK_NS)
        with open(real, "rb", buffering=0) as file:
            digest = sha256(file.readall()).hexdigest()
        if settled:
            self.stamps[path] = [stamp, digest]
        return digest
