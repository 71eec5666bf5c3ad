"""The upgrade rule: a new compiler, or a new shipped profile or overlay, never restarts a run."""

from tao_compile.diagnostics import Diagnostic, Span, refuse, warning
from tao_compile.project.builder.fingerprints import Fingerprints
from tao_compile.project.builder.inputs_digest import POLICY_KEYS
from tao_compile.project.definition import Project, Run
from tao_compile.project.layout import OUT, RECORD
from tao_compile.project.record import restarted, sealed
from tao_compile.values import Json


def _asked_for(record: Json) -> object:
    """All that the user chose, and the run's folder depends on."""
    return record["formats"], {
        name: (variant["inputs"], *map(variant["infra"].get, POLICY_KEYS))
        for name, variant in record["variants"].items()
    }


def is_held(project: Project, run: Run, old: Json, new: Json, fingerprints: Fingerprints) -> bool:
    """Whether the run's folder stays as it is. Refuses where it can neither stay nor be written without a restart."""
    folder = f"{OUT}/{run.name}"
    edited = [
        f"{folder}/{path}" for path, digest in old["files"].items() if fingerprints.of(f"{folder}/{path}") != digest
    ]
    edited += [] if sealed(old) == old else [f"{folder}/{RECORD}"]
    if not edited and _asked_for(old) == _asked_for(new):
        return True
    if old["files"] == new["files"] or not (run_id := restarted(old, new)):
        return False
    relaunch = f"start it anew with `tao-compile build --relaunch {run.name}`"
    message = f"writing the output would restart `{run_id}`, because the compiler or a shipped file has changed"
    if edited:
        message = f"this file was edited or removed; {message}"
        raise refuse("relaunch-needed", Span(edited[0]), message, f"Restore it from Git, or {relaunch}.")
    fix = f"Undo the change until that run has ended, or {relaunch}."
    raise refuse("relaunch-needed", project.span(run), message, fix)


def held_notice(project: Project, run: Run) -> list[Diagnostic]:
    if "output-held" in project.ignore or "output-held" in run.entry.get("ignore", ()):
        return []
    message = "the output stays as it is: the compiler or a shipped file has changed, but the run's own inputs have not"
    fix = "To take the new output, which may start the run again, use `tao-compile build --relaunch RUN`."
    return [warning("output-held", Span(project.path), message, fix)]
