"""What files hold now: by content, or more cheaply by what the file system says of them."""

import os
import stat
from collections.abc import Iterable
from hashlib import sha256

from tao_compile.bundled import SHIPPED, on_disk

# A file could change again within one tick of its file system's clock, and keep its stamp.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_LARGEST = 64 * 1024 * 1024
Stamp = tuple[int, int, int, int]
_ABSENT: Stamp = (0, 0, 0, 0)


def combined(digests: Iterable[str | None]) -> str:
    return sha256(" ".join(map(str, digests)).encode()).hexdigest()[:32]


class Fingerprints:
    def __init__(self, root: str) -> None:
        self.root = root
        self._digests: dict[str, str | None] = {}
        self._stamps: dict[str, Stamp] = {}

    def forget(self) -> None:
        """After files were written."""
        self._digests, self._stamps = {}, {}

    def _real(self, path: str) -> str:
        return on_disk(self.root, path) if path.startswith((SHIPPED, "/")) else f"{self.root}/{path}"

    def of(self, path: str) -> str | None:
        """A file's SHA-256, or None if there is none to read."""
        if path not in self._digests:
            self._digests[path] = None
            try:
                status = os.stat(self._real(path))
                if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST:
                    with open(self._real(path), "rb", buffering=0) as file:
                        self._digests[path] = sha256(file.readall()).hexdigest()
            except (OSError, ValueError):
                pass
        return self._digests[path]

    def match(self, expected: dict[str, str | None]) -> bool:
        return all(self.of(path) == digest for path, digest in expected.items())

    def stamps(self, paths: Iterable[str], *, shared: bool = False) -> list[Stamp]:
        """Nothing can set a change time, so an edit that restores the modification time still shows.

        Those of `shared` files, which many runs may read, are remembered.
        """
        found = []
        for path in paths:
            stamp = self._stamps.get(path) if shared else None
            if stamp is None:
                try:
                    status = os.stat(self._real(path))
                    stamp = (status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)
                except (OSError, ValueError):
                    stamp = _ABSENT
                if shared:
                    self._stamps[path] = stamp
            found.append(stamp)
        return found


def settled(stamps: Iterable[Stamp], before_ns: int) -> bool:
    """Whether these files were last changed so long before a moment that any later change must show."""
    return all(stamp[0] + (_TICK_NS if stamp[0] % 10**9 else _COARSE_TICK_NS) < before_ns for stamp in stamps)
