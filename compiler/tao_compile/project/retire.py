"""`retire`: takes runs out of tao.yaml and out/. No other run is compiled, so none can stand in the way."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tao_compile.diagnostics import Span, argument, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.project.definition import Project, Run, load_project
from tao_compile.project.editing import edited, read_text, replace_file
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


def _chosen(project: Project, names: Sequence[str]) -> list[Run]:
    known = {name for run in project.runs for name in (run.name, run.key)}
    for name in names:
        if name not in known:
            raise refuse("unknown-name", argument(name), f"there is no run `{name}`", choose(name, known))
    return [run for run in project.runs if run.name in names or run.key in names]


def _paths(project: Project, key: str, leaving: list[Run]) -> list[KeyPath]:
    """A whole entry, or those values of its matrix that only the leaving points have."""
    names = {run.name for run in leaving}
    staying = [run for run in project.runs if run.key == key and run.name not in names]
    if not staying:
        return [("runs", key)]
    needed = {choice.path for run in staying for choice in run.point}
    for run in leaving:
        if all(choice.path in needed for choice in run.point):
            message = f"each value of `{run.name}` is also in a point of the matrix that stays"
            fix = f"Retire every point that has one of its values, or all of `{key}`."
            raise refuse("invalid-value", project.span(run, "matrix"), message, fix)
    # The last first, so that the indexes of the others stay.
    return sorted({choice.path for run in leaving for choice in run.point} - needed, reverse=True)


def _edited_files(root: str, project: Project, leaving: list[Run]) -> dict[str, str]:
    documents = [layer.source for layer in project.config.layers if isinstance(layer.source, Document)]
    texts: dict[str, str] = {}
    for key in dict.fromkeys(run.key for run in leaving):
        for path in _paths(project, key, [run for run in leaving if run.key == key]):
            for document in documents:
                # A name of digits alone is a number to YAML.
                written = next((name for name in dig(document.data, "runs") or () if str(name) == key), None)
                if dig(document.data, (own := ("runs", written, *path[2:]))) is None:
                    continue
                file = os.path.join(root, document.path)
                if (text := edited(texts.get(file) or read_text(file), own)) is None:
                    message = "this cannot be removed without changing another run, which shares it"
                    raise refuse("invalid-value", project.config.span(path), message, "Remove it by hand, and build.")
                texts[file] = text
    return texts


def retire(project_file: str, names: Sequence[str]) -> Retired:
    folder, name = os.path.split(project_file)
    root = os.path.realpath(folder)
    with locked(root):
        project = load_project(Sources(root), name)
        leaving = _chosen(project, names)
        texts = _edited_files(root, project, leaving)
        records = [record for run in leaving if (record := read_record(root, run.name))]
        variants = [record["variants"][variant] for record in records for variant in deployed(record).values()]
        try:
            # tao.yaml first: if this stops half way, the next build completes it.
            for path, text in texts.items():
                replace_file(path, text)
            with OutputTree(root) as tree:
                for record in records:
                    tree.commit_run(record["run"], record)
        except OSError as problem:
            message = f"cannot change {name} or {OUT}/: {problem.strerror}"
            raise refuse("output-io", Span(name), message, "Make room, or make them writable.") from None
        # A run that stays may have been given the same cluster.
        shared = any("longLived" in variant for variant in variants)
        others = [record for run in project.runs if shared and (record := read_record(root, run.name))]
    cancelled = [variant["id"] for variant in variants if variant["infra"].get("onReplace") == "cancel"]
    return Retired([run.name for run in leaving], cancelled, teardown_commands(records, others))
