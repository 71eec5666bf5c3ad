"""`diff`: what changes against a Git revision, in the runs' own terms. docs/review.md describes the report."""

import os

from tao_compile.diagnostics import Diagnostic, has_errors
from tao_compile.project import git
from tao_compile.project.builder import build_project
from tao_compile.project.outcome import Options, Progress
from tao_compile.project.review.report import report_of
from tao_compile.project.review.snapshots import committed, current
from tao_compile.values import Json


def compare_with(revision: str, project_file: str, progress: Progress) -> tuple[Json | None, list[Diagnostic]]:
    """The report, or else the errors that keep the project from compiling."""
    root = os.path.realpath(os.path.dirname(project_file))
    prefix, commit = git.prefix_of(root, git.top_folder()), git.commit_of(revision)
    result = build_project(project_file, Options(write=False, progress=progress, preview=True))
    problems = [found for found in result.diagnostics if found.rule != "output-stale"]
    if has_errors(problems):
        return None, problems
    before = committed(prefix, commit)
    stale = len(problems) != len(result.diagnostics)
    return {"revision": revision, "stale": stale} | report_of(before, current(root, result, before)), []
