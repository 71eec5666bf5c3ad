"""Writes out/. A folder is made whole in a staging area, then swapped in with one rename."""

import contextlib
import ctypes
import os
import shutil
from collections.abc import Collection, Iterable

from tao_compile.project.layout import GITOPS, OUT, RECORD, STAGING
from tao_compile.values import Json

_AT_FDCWD, _EXCHANGE = -100, 2


def _exchange(first: str, second: str) -> bool:
    """Swaps two paths in one step, where the system can."""
    libc, paths = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and bool(libc.renamex_np(*paths, _EXCHANGE) == 0)


class OutputTree:
    def __init__(self, root: str) -> None:
        self.out = os.path.join(root, OUT)
        self.staging = os.path.join(self.out, STAGING)

    def __enter__(self) -> "OutputTree":
        self._existed = os.path.isdir(self.out)
        self._tidy()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._tidy()
            if not self._existed:
                os.rmdir(self.out)  # only if it is still empty

    def _tidy(self) -> None:
        """Also undoes a swap that a killed build left half done."""
        if not os.path.isdir(self.staging):
            return
        aside = os.path.join(self.staging, "aside")
        for name in os.listdir(aside) if os.path.isdir(aside) else ():
            if not os.path.lexists(os.path.join(self.out, name)):
                os.rename(os.path.join(aside, name), os.path.join(self.out, name))
        shutil.rmtree(self.staging)

    def _staged(self, area: str, name: str) -> str:
        folder = os.path.join(self.staging, area)
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
            with open(os.path.join(self.staging, ".gitignore"), "w") as file:
                file.write("*\n")
        return os.path.join(folder, name)

    def stage(self, name: str, files: dict[str, bytes]) -> None:
        """Changes nothing that can be seen, so several processes may stage at once."""
        folder = self._staged("new", name)
        for below in sorted({"", *(os.path.dirname(path) for path in files)}):
            os.makedirs(os.path.join(folder, below), exist_ok=True)
        for path, content in files.items():
            with open(f"{folder}/{path}", "wb") as file:
                file.write(content)

    def commit_run(
        self, name: str, old: Json | None, outputs: Collection[str] = (), *, keep_environments: bool
    ) -> None:
        """A run's folder, and its GitOps files. One of those exists only while the run's record lists it."""
        gitops = [path.removeprefix(f"{OUT}/") for path in outputs if path.startswith(f"{OUT}/{GITOPS}/")]
        self.undeploy(old.get("gitops", {}).keys() - gitops if old else (), keep_environments)
        self.commit(name, [RECORD, *old["files"]] if old else [])
        for path in gitops:
            os.makedirs(os.path.join(self.out, os.path.dirname(path)), exist_ok=True)
            os.replace(self._staged("new", path), os.path.join(self.out, path))

    def undeploy(self, paths: Iterable[str], keep_environments: bool) -> None:
        """Removes GitOps files, by their paths within out/."""
        for path in paths:
            folder = os.path.join(self.out, os.path.dirname(path))
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(self.out, path))
                if not os.listdir(folder) and keep_environments:
                    # Argo CD and Flux fail on a folder that has left Git, and so would never remove its last run.
                    with open(os.path.join(folder, ".gitkeep"), "w"):
                        pass
            with contextlib.suppress(OSError):  # each only if it is empty
                os.rmdir(folder)
                os.rmdir(os.path.join(self.out, GITOPS))

    def commit(self, name: str, ours: Collection[str]) -> None:
        """Puts what was staged, if anything, in place of a folder. Files there that are not `ours` stay."""
        staged, target = self._staged("new", name), os.path.join(self.out, name)
        if not os.path.lexists(target):
            os.rename(staged, target)
            return
        self._keep_others(target, staged, ours)
        if not os.path.isdir(staged):
            os.rename(target, self._staged("removed", name))
        elif not _exchange(staged, target):
            os.rename(target, self._staged("aside", name))
            os.rename(staged, target)

    @staticmethod
    def _keep_others(target: str, staged: str, ours: Collection[str]) -> None:
        for folder, folders, files in os.walk(target):
            for name in (*files, *(name for name in folders if os.path.islink(os.path.join(folder, name)))):
                path = os.path.relpath(os.path.join(folder, name), target)
                copy = os.path.join(staged, path)
                if path not in ours and not os.path.lexists(copy):
                    os.makedirs(os.path.dirname(copy), exist_ok=True)
                    shutil.copy2(os.path.join(folder, name), copy, follow_symlinks=False)
