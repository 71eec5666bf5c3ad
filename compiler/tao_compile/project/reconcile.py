"""Compares one run's fresh output with what out/ holds, and applies the upgrade rule."""

from hashlib import sha256

from tao_compile.diagnostics import Diagnostic, Refusal, Span, refuse, warning
from tao_compile.emit.kustomize import Tree
from tao_compile.project.collisions import holdings_of
from tao_compile.project.definition import Project, Run
from tao_compile.project.fingerprints import Fingerprints
from tao_compile.project.layout import OUT, RECORD
from tao_compile.project.outcome import Outcome
from tao_compile.project.record import read_record, record_bytes
from tao_compile.project.run_output import compile_output
from tao_compile.source.files import Sources
from tao_compile.values import Json


def listed_files(record: Json) -> dict[str, str | None]:
    """A run's files, relative to the project, with their hashes."""
    folder = f"{OUT}/{record['run']}"
    return {f"{folder}/{path}": digest for path, digest in record["files"].items()}


def _is_held(project: Project, run: Run, old: Json, new: Json, prints: Fingerprints) -> bool:
    """Whether the committed output stays, because only the compiler or what it ships has changed."""
    same = [
        name
        for name, variant in new["variants"].items()
        if old["variants"].get(name, {}).get("inputs") == variant["inputs"]
    ]
    restarted = [name for name in same if old["variants"][name]["id"] != new["variants"][name]["id"]]
    edited = [path for path, digest in listed_files(old).items() if prints.of(path) != digest]
    same_run = len(same) == len(old["variants"]) == len(new["variants"]) and old.get("formats") == new["formats"]
    if same_run and not edited:
        return bool(old["files"] != new["files"])
    if restarted:
        relaunch = f"start it anew with `tao-compile build --relaunch {run.name}`"
        run_id = old["variants"][restarted[0]]["id"]
        message = f"writing the output would restart `{run_id}`, because the compiler or a shipped file has changed"
        if edited:
            raise refuse(
                "relaunch-needed",
                Span(edited[0]),
                f"this file was edited or removed; {message}",
                f"Restore it from Git, or {relaunch}.",
            )
        raise refuse(
            "relaunch-needed", project.span(run), message, f"Undo the change until that run has ended, or {relaunch}."
        )
    return False


def _held_notice(project: Project, run: Run) -> list[Diagnostic]:
    if "output-held" in project.ignore or "output-held" in run.entry.get("ignore", ()):
        return []
    message = "the output stays as it is: the compiler or a shipped file has changed, but the run's own inputs have not"
    fix = "To take the new output, which may start the run again, use `tao-compile build --relaunch RUN`."
    return [warning("output-held", Span(project.path), message, fix)]


def reconcile(
    sources: Sources, prints: Fingerprints, project: Project, run: Run, relaunch: bool
) -> tuple[Outcome, Tree]:
    """The run's outcome, and the whole content of its folder if that must change."""
    sources.reads = {}
    diagnostics, variants, files, record = compile_output(sources, project, run)
    outcome = Outcome(run.name, "failed", tuple(diagnostics), inputs=sources.reads)
    if not record:
        return outcome, {}
    outcome = outcome._replace(holdings=holdings_of(run, variants))
    record_path = f"{OUT}/{run.name}/{RECORD}"
    try:
        old = read_record(sources.root, run.name)
        if old and old != record and not relaunch and _is_held(project, run, old, record, prints):
            notices = [notice._replace(runs=(run.name,)) for notice in _held_notice(project, run)]
            outputs = listed_files(old) | {record_path: prints.of(record_path)}
            return outcome._replace(state="held", diagnostics=(*diagnostics, *notices), outputs=outputs), {}
        files = files | {RECORD: record_bytes(record)}
        outputs = listed_files(record) | {record_path: sha256(files[RECORD]).hexdigest()}
        ours = listed_files(old) if old else {}
        differing = (
            [path for path, digest in outputs.items() if prints.of(path) != digest]
            if prints.of(record_path)
            else [record_path]
        )
        for path in differing if old else ():
            if path not in ours and path != record_path and prints.of(path):
                raise refuse(
                    "output-not-ours",
                    Span(path),
                    "the build would overwrite this file, which it did not write",
                    "Move it.",
                )
    except Refusal as refusal:
        return outcome._replace(
            diagnostics=(*diagnostics, *(one._replace(runs=(run.name,)) for one in refusal.diagnostics))
        ), {}
    if not differing:
        return outcome._replace(state="unchanged", outputs=outputs), {}
    return outcome._replace(state="changed" if old else "new", outputs=outputs, differing=tuple(differing)), files
