"""Compares one run's fresh output with what out/ holds."""

import os
from hashlib import sha256

from tao_compile.diagnostics import Diagnostic, Refusal, Span, refuse
from tao_compile.emit.kustomize import Tree
from tao_compile.project.builder.collisions import holdings_of
from tao_compile.project.builder.fingerprints import Fingerprints
from tao_compile.project.builder.gitops import deployment_of, gitops_files, is_ours
from tao_compile.project.builder.run_output import compile_output
from tao_compile.project.builder.upgrade import held_notice, is_held
from tao_compile.project.definition import Project, Run
from tao_compile.project.layout import OUT, RECORD
from tao_compile.project.outcome import Outcome
from tao_compile.project.record import (
    DEPLOYMENT_KEYS,
    RELAUNCHED,
    digests_of,
    listed_files,
    read_record,
    record_bytes,
    sealed,
)
from tao_compile.source.files import Sources
from tao_compile.values import Json, present


def _read(root: str, path: str) -> bytes:
    with open(os.path.join(root, path), "rb") as file:
        return file.read()


def _deployed(project: Project, run: Run, record: Json) -> tuple[Json, Tree]:
    """The whole record, and the GitOps files by their paths from the run's folder."""
    record = {key: value for key, value in record.items() if key not in DEPLOYMENT_KEYS} | deployment_of(project, run)
    files = gitops_files(project, record)
    return sealed(record | present(gitops=digests_of(files))), {f"../{path}": text for path, text in files.items()}


def _is_deployed_as_asked(project: Project, run: Run, old: Json, fingerprints: Fingerprints) -> bool:
    asked = deployment_of(project, run)
    return all(old.get(key) == asked.get(key) for key in ("deploy", "gitopsInputs")) and fingerprints.match(
        listed_files(old)
    )


def _require_ours(fingerprints: Fingerprints, paths: list[str], old: Json | None, record_path: str) -> None:
    ours = listed_files(old) if old else {}
    for path in paths:
        if path in ours or path == record_path or not fingerprints.of(path):
            continue
        # A run's folder may have been deleted without its GitOps files.
        if path.startswith(os.path.dirname(record_path) + "/") or not is_ours(fingerprints.root, path):
            message = "the build would overwrite this file, which it did not write"
            raise refuse("output-not-ours", Span(path), message, "Move it.")


def _compared(outcome: Outcome, fingerprints: Fingerprints, old: Json | None, record: Json, content: bytes) -> Outcome:
    record_path = f"{OUT}/{outcome.name}/{RECORD}"
    outputs = listed_files(record) | {record_path: sha256(content).hexdigest()}
    if fingerprints.of(record_path):
        differing = [path for path, digest in outputs.items() if fingerprints.of(path) != digest]
    else:
        differing = [record_path]
    _require_ours(
        fingerprints, differing if old else [f"{OUT}/{path}" for path in record.get("gitops", ())], old, record_path
    )
    if not differing:
        return outcome._replace(state="unchanged", outputs=outputs)
    return outcome._replace(state="changed" if old else "new", outputs=outputs, differing=tuple(differing))


def reconcile(
    sources: Sources, fingerprints: Fingerprints, project: Project, run: Run, relaunch: bool
) -> tuple[Outcome, Tree]:
    """The run's outcome, and all of its files if one must change."""
    sources.reads = {}
    diagnostics, variants, files, record = compile_output(sources, project, run)
    outcome = Outcome(run.name, "failed", tuple(diagnostics), inputs=sources.reads)
    if not record:
        return outcome, {}

    def noting(*found: Diagnostic) -> Outcome:
        return outcome._replace(diagnostics=(*diagnostics, *(one._replace(runs=(run.name,)) for one in found)))

    try:
        old = read_record(sources.root, run.name)
        if relaunch or (old and RELAUNCHED in old and old["variants"] == record["variants"]):
            record |= {RELAUNCHED: True}
        record, gitops = _deployed(project, run, record)
        if old and old != record and not relaunch and is_held(project, run, old, record, fingerprints):
            redeployed, gitops = _deployed(project, run, old)
            if _is_deployed_as_asked(project, run, old, fingerprints):
                path = f"{OUT}/{run.name}/{RECORD}"
                outputs = listed_files(old) | {path: fingerprints.of(path)}
                held = noting(*held_notice(project, run))
                return held._replace(state="held", holdings=holdings_of(variants, old), outputs=outputs), {}
            if redeployed != record:
                outcome = noting(*held_notice(project, run))
                files = {path: _read(sources.root, f"{OUT}/{run.name}/{path}") for path in old["files"]}
            record = redeployed
        content = record_bytes(record)
        outcome = _compared(
            outcome._replace(holdings=holdings_of(variants, record)), fingerprints, old, record, content
        )
    except Refusal as refusal:
        return noting(*refusal.diagnostics), {}
    return outcome, files | gitops | {RECORD: content} if outcome.differing else {}
