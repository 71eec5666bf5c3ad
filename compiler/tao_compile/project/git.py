"""The few things that the hook and `diff` ask of Git. Each is one call, however many runs there are.

Within a hook, GIT_DIR and GIT_INDEX_FILE hold only for the current folder, so they are left out for any other.
"""

import os
import subprocess
from collections.abc import Sequence

_OF_THIS_FOLDER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(Exception):
    pass


def git(*words: str, given: bytes = b"", elsewhere: str | None = None) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _OF_THIS_FOLDER} if elsewhere else None
    try:
        result = subprocess.run(["git", *words], input=given, capture_output=True, check=False, cwd=elsewhere, env=env)
    except OSError as problem:
        raise GitError(f"cannot run git: {problem.strerror}") from None
    if result.returncode:
        raise GitError(result.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return result.stdout


def entries(*words: str, elsewhere: str | None = None) -> list[str]:
    """The output of a command that was given `-z`."""
    return os.fsdecode(git(*words, elsewhere=elsewhere)).split("\0")[:-1]


def top_folder(elsewhere: str | None = None) -> str:
    return os.path.realpath(os.fsdecode(git("rev-parse", "--show-toplevel", elsewhere=elsewhere)).removesuffix("\n"))


def prefix_of(folder: str, top: str) -> str:
    """A folder's path within the repository: empty, or with a `/` at its end."""
    path = os.path.relpath(os.path.realpath(folder), top)
    if path.partition("/")[0] == "..":
        raise GitError("the project is outside this Git repository")
    return "" if path == "." else f"{path}/"


def commit_of(revision: str) -> str | None:
    """None for HEAD before the first commit. As in `git diff`, `main...` is where this branch left main."""
    try:
        if revision.endswith("..."):
            return git("merge-base", "--end-of-options", revision.removesuffix("..."), "HEAD").decode().strip()
        return git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except GitError:
        if revision == "HEAD":
            return None
        raise GitError(f"there is no revision `{revision}`; in a shallow clone, fetch it first") from None


def files_at(commit: str, folder: str) -> dict[str, str]:
    """The object id of each file below a folder of the repository, by its path from there."""
    listed = entries("--literal-pathspecs", "ls-tree", "-rz", "--full-tree", commit, "--", folder)
    rows = (row.partition("\t") for row in listed)
    return {path[len(folder) :]: facts.rpartition(" ")[2] for facts, _, path in rows if " blob " in facts}


def modified_since(commit: str, pathspec: str) -> dict[str, str]:
    """Files whose staged content differs from the commit's, each with its object id there."""
    rows = entries("diff-index", "-z", "--cached", "--diff-filter=M", commit, "--", pathspec)
    return {path: facts.split()[2] for facts, path in zip(rows[::2], rows[1::2], strict=True)}


def contents(object_ids: Sequence[str]) -> list[bytes]:
    stream = git("cat-file", "--batch", "--buffer", given="\n".join(object_ids).encode()) if object_ids else b""
    found, start = [], 0
    for object_id in object_ids:
        end = stream.index(b"\n", start)
        if not (size := stream[start:end].rpartition(b" ")[2]).isdigit():
            raise GitError(f"the repository lacks the object {object_id}")
        start = end + 1 + int(size) + 1
        found.append(stream[end + 1 : start - 1])
    return found
