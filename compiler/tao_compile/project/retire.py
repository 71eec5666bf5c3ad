"""`retire`: takes runs out of tao.yaml and out/. No other run is compiled, so none can stand in the way."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tao_compile.diagnostics import Span, refuse
from tao_compile.project.definition import Project, Run, load_project, runs_called
from tao_compile.project.editing import read_text, replace_file, without_values
from tao_compile.project.layout import OUT
from tao_compile.project.lock import locked
from tao_compile.project.record import deployed, read_record
from tao_compile.project.teardown import teardown_commands
from tao_compile.project.tree import OutputTree
from tao_compile.source.document import Document
from tao_compile.source.files import Sources
from tao_compile.values import KeyPath, dig


class Retired(NamedTuple):
    runs: list[str]
    cancelled: list[str]  # the ids that a GitOps tool may now stop
    teardown: list[str]


def _paths(project: Project, leaving: list[Run]) -> Iterator[KeyPath]:
    """Whole entries, or those values of a matrix that only the leaving points have."""
    names = {run.name for run in leaving}
    staying = [run for run in project.runs if run.name not in names]
    keys, needed = {run.key for run in staying}, {choice.path for run in staying for choice in run.point}
    yield from dict.fromkeys(("runs", run.key) for run in leaving if run.key not in keys)
    points = [run for run in leaving if run.key in keys]
    for run in points:
        if all(choice.path in needed for choice in run.point):
            message = f"each value of `{run.name}` is also in a point of the matrix that stays"
            fix = f"Retire every point that has one of its values, or all of `{run.key}`."
            raise refuse("invalid-value", project.span(run, "matrix"), message, fix)
    # The last first, so that the indexes of the others stay.
    yield from sorted({choice.path for run in points for choice in run.point} - needed, reverse=True)


def _edited_files(root: str, project: Project, leaving: list[Run]) -> dict[str, str]:
    paths = [*_paths(project, leaving)]
    texts: dict[str, str] = {}
    for document in (layer.source for layer in project.config.layers if isinstance(layer.source, Document)):
        written = {str(name): name for name in dig(document.data, "runs") or ()}  # digits alone are a number to YAML
        own = [("runs", written[key], *rest) for _, key, *rest in paths if key in written]
        if own := [path for path in own if dig(document.data, path) is not None]:
            file = os.path.join(root, document.path)
            if (text := without_values(read_text(file), own)) is None:
                message = "this cannot be removed without changing another run, which shares it"
                raise refuse("invalid-value", project.config.span(paths[0]), message, "Remove it by hand, and build.")
            texts[file] = text
    return texts


def retire(project_file: str, names: Sequence[str]) -> Retired:
    folder, name = os.path.split(project_file)
    root = os.path.realpath(folder)
    with locked(root):
        project = load_project(Sources(root), name)
        leaving = runs_called(project, names)
        texts = _edited_files(root, project, leaving)
        records = [record for run in leaving if (record := read_record(root, run.name))]
        variants = [record["variants"][variant] for record in records for variant in deployed(record).values()]
        try:
            # tao.yaml first: if this stops half way, the next build completes it.
            for path, text in texts.items():
                replace_file(path, text)
            with OutputTree(root) as tree:
                for record in records:
                    tree.commit_run(record["run"], record, keep_environments=True)
        except OSError as problem:
            message = f"cannot change {name} or {OUT}/: {problem.strerror}"
            raise refuse("output-io", Span(name), message, "Make room, or make them writable.") from None
        # A run that stays may have been given the same cluster.
        shared = any("longLived" in variant for variant in variants)
        others = [record for run in project.runs if shared and (record := read_record(root, run.name))]
    cancelled = [variant["id"] for variant in variants if variant["infra"].get("onReplace") == "cancel"]
    return Retired([run.name for run in leaving], cancelled, teardown_commands(records, others))
