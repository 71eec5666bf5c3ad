"""The pre-commit hook: the commit must hold every input, and the output that they give.

An unchanged project must pass at the speed of a cached build, so this module imports nothing heavy.
"""

import os
import shlex
from collections.abc import Iterator
from functools import cache

from tao_compile.diagnostics import Diagnostic, Span, error
from tao_compile.project import git
from tao_compile.project.layout import ARGOCD, CHART, GITOPS, OUT, PROJECT_FILES, RECORD
from tao_compile.project.outcome import Result
from tao_compile.project.record import RELAUNCHED, parse_record, read_record, restarted


def tracked_projects() -> list[str]:
    """For a repository whose projects are in subfolders."""
    return git.entries("ls-files", "-z", "--", *(f":(glob)**/{name}" for name in PROJECT_FILES))


class Index:
    """What Git would commit, against what is on disk. Paths are from the top of the repository."""

    def __init__(self, project_file: str) -> None:
        self.top, self.root = git.top_folder(), os.path.realpath(os.path.dirname(project_file))
        self.project_file = os.path.basename(project_file)
        self.prefix = git.prefix_of(self.root, self.top)
        rows = git.entries("ls-files", "-z", "--full-name", "-t", "--cached", "--modified", "--", ":/")
        self._listed, self._committed = cache(_listed), cache(_committed)
        self.tracked = {row[2:] for row in rows}
        self.modified = {row[2:] for row in rows if row[0] == "C"}

    def faults(self, result: Result) -> list[Diagnostic]:
        return [*self._inputs(result.inputs), *self._outputs(result), *self._gitops_path()]

    def restarts(self) -> Iterator[Diagnostic]:
        """Deleting a held run's output, or building an edit and undoing it, loses the record that held the run."""
        if not git.commit_of("HEAD"):
            return
        out = f"{self.prefix}{OUT}/"
        changed = git.modified_since("HEAD", f":(top,literal){out}")
        records = {path.split("/")[-2]: old for path, old in changed.items() if path.endswith(f"/{RECORD}")}
        for name, content in zip(records, git.contents([*records.values()]), strict=True):
            old, new = parse_record(name, content), read_record(self.root, name)
            if old and new and RELAUNCHED not in new and (run_id := restarted(old, new)):
                message = f"this commit would restart `{run_id}`, although its own inputs have not changed"
                folder = os.path.relpath(f"{self.top}/{out}{name}")
                restore = shlex.join(["git", "restore", "--source=HEAD", "--staged", "--worktree", folder])
                fix = f"Keep it running with `{restore}`, or start it anew with `tao-compile build --relaunch {name}`."
                yield error("relaunch-needed", Span(f"{OUT}/{name}/{RECORD}"), message, fix)

    def _unstaged(self, path: str) -> tuple[str, str] | None:
        """Why a checkout of the commit would not have this file as it is, and the fix."""
        holder = path
        while holder and holder not in self.tracked:
            holder = os.path.dirname(holder)
        if not holder:
            return "this input is not in Git", "Stage it with `git add`."
        if holder == path or os.path.islink(f"{self.top}/{holder}"):
            changed = "this input has changes that are not staged", "Stage them, or stash them."
            return changed if holder in self.modified else None
        if holder in self.modified:
            fix = "Run `git submodule update`; or, to build with this commit, stage the submodule."
            return f"the submodule `{holder}` is not at the commit that is staged", fix
        if path.removeprefix(f"{holder}/") not in self._committed(f"{self.top}/{holder}"):
            fix = "Commit it there; or undo that, and put your changes in a file that names it under `defaults:`."
            return f"this input is new or changed in the submodule `{holder}`, and not committed there", fix
        return None

    def _inputs(self, inputs: list[str]) -> Iterator[Diagnostic]:
        inside = self.top.rstrip("/") + "/"
        real_folder = cache(os.path.realpath)
        for path in inputs:
            folder, name = os.path.split(os.path.join(self.root, path))
            named, real = os.path.normpath(f"{folder}/{name}"), f"{real_folder(folder)}/{name}"
            places = [named, os.path.realpath(real) if os.path.islink(real) else real]
            if os.path.isabs(path) or not all(place.startswith(inside) for place in places):
                message = "this input is outside the repository, or named by an absolute path"
                fix = "Copy it into the repository, or add a submodule, and name it by a relative path."
                yield error("input-not-staged", Span(path), message, fix)
            elif faults := [*filter(None, (self._unstaged(place.removeprefix(inside)) for place in places))]:
                yield error("input-not-staged", Span(path), *faults[0])

    def _outputs(self, result: Result) -> Iterator[Diagnostic]:
        out = f"{self.prefix}{OUT}/"
        # Ignored files count too: a rule for `out/` in .gitignore would keep every run out of Git.
        untracked = git.entries("ls-files", "-z", "--full-name", "--others", "--", f":(top,literal){out}")
        missing = [path[len(out) :] for path in self.modified if path.startswith(out)]
        missing += [path[len(out) :] for path in untracked if self._is_ours(path[len(out) :], result)]
        if missing:
            names = sorted({path.partition("/")[0] for path in missing})
            message = f"{OUT}/ has changes that are not staged, in {', '.join(names[:5])}{', ...' * (len(names) > 5)}"
            staging = shlex.join(["git", "add", os.path.relpath(f"{self.top}/{out}")])
            fix = f"Review them with `tao-compile diff`, then `{staging}`. No rule of .gitignore may match there."
            yield error("output-not-staged", Span(f"{OUT}/{min(missing)}"), message, fix)

    def _is_ours(self, path: str, result: Result) -> bool:
        folder, _, below = path.partition("/")
        if folder in (CHART, ARGOCD, GITOPS):
            return below.endswith((".yaml", ".json", ".gitkeep"))
        return folder in result.states and (below == RECORD or below in self._listed(self.root, folder))

    def _gitops_path(self) -> Iterator[Diagnostic]:
        """The compiler cannot know where the project is in its repository, but the hook can."""
        folder = f"{self.prefix}{OUT}/{GITOPS}/"
        for path in (path for path in self.tracked if path.startswith(folder) and path not in self.modified):
            with open(f"{self.top}/{path}", encoding="utf-8", errors="replace") as file:
                text = file.read()
            if "tao-compile/deploys" not in text:
                continue
            if not any(f"{start}{self.prefix}{OUT}/" in text for start in (": ", ': "', ': "./')):
                fix = f"Set `repository: {{path: {self.prefix.rstrip('/') or '.'}}}`."
                message = "the GitOps objects name another folder of the repository than this project's"
                yield error("repository-needed", Span(self.project_file), message, fix)
            return


def _committed(submodule: str) -> set[str]:
    """The files that are as its commit has them."""
    changed = git.entries("diff", "-z", "--name-only", "--no-renames", "HEAD", "--", elsewhere=submodule)
    return {*git.entries("ls-files", "-z", "--recurse-submodules", elsewhere=submodule)} - {*changed}


def _listed(root: str, name: str) -> frozenset[str]:
    return frozenset(record["files"] if (record := read_record(root, name)) else ())
