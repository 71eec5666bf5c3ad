"""launch.sh, which prepares a TAO pod for its command and sees it out."""

import posixpath
import shlex
from collections.abc import Mapping

from tao_compile.model.action import Action
from tao_compile.model.inputs import Inputs
from tao_compile.workloads.common import filled
from tao_compile.workloads.ranks import torchrun
from tao_compile.workloads.scripts import FILES_AT, on_rank0, script, supervised
from tao_compile.workloads.tao.command import runs_under_torchrun, shell_text
from tao_compile.workloads.tao.layout import SCRATCH, Layout

_STOP_SECONDS = 30  # of the pod's grace period; the upload has the rest
_RAN = f"{SCRATCH}/.ran"
_SKIPPED = "tao-compile: a pre-command ended the script, so the command never ran"


def spec_lines(layout: Layout, name: str) -> list[str]:
    """TAO rewrites its spec in place; if it cannot, each pod trains alone."""
    copy = f"{SCRATCH}/{name}"
    optional = (fetch.path for fetch in layout.fetches if fetch.optional)
    return [f"cat {FILES_AT}/{name} >{copy}", *(f"[ -e {path} ] || sed -i 's|{path}||g' {copy}" for path in optional)]


def _steps(action: Action, when: str, values: Mapping[str, str]) -> dict[str, str]:
    key, execution = f"{when}_commands", action.execution
    return {
        f"{when}-{index + 1}.sh": shell_text(text, values, execution.span((key, index)))
        for index, text in enumerate(execution.get(key, ()))
    }


def _completion_path(action: Action, key: str, values: Mapping[str, str]) -> str | None:
    path = action.execution.get(("completion", key))
    return posixpath.join(values["results_dir"], filled(path, values)) if path else None


def _command_lines(inputs: Inputs, action: Action, program: str, values: Mapping[str, str]) -> list[str]:
    lines, run = [], '"$@"'
    if action.execution.get("distributed.launcher") == "torchrun":
        exports, launcher = torchrun(inputs, int(action.execution.get("distributed.processes_per_node")), program)
        lines.append(exports)
        run = f"{launcher} {run}" if runs_under_torchrun(action) else run
    record = _completion_path(action, "child_exit_code_path", values)
    return [*lines, f"record_exit {shlex.quote(record)} {run}" if record else f"(exec {run})"]


def launch_files(
    inputs: Inputs, action: Action, layout: Layout, setup: list[str], program: str, values: Mapping[str, str]
) -> dict[str, str]:
    """launch.sh, and the pre- and post-commands. `program` is the first word of the command."""
    pre, post = _steps(action, "pre", values), _steps(action, "post", values)
    post_lines = [f"(step {FILES_AT}/{name})" for name in post]
    status = _completion_path(action, "structured_status_path", values)
    states = action.execution.get("completion.success_states", ())
    body = [
        *setup,
        *(f"step {FILES_AT}/{name}" for name in pre),
        *([f": >{_RAN}"] if pre else []),
        *_command_lines(inputs, action, program, values),
        *(post_lines if action.execution.get("post_scope") == "all" else on_rank0(post_lines)),
        *on_rank0([f"check_status {shlex.join([status, *states])}"] if status else []),
    ]
    lines = [
        *([f"meet_uploader {SCRATCH}"] if layout.upload_to else []),
        *supervised(body, _STOP_SECONDS if layout.upload_to else 0),
        *([f"[ -e {_RAN} ] || {{ echo '{_SKIPPED}' >&2; exit 1; }}"] if pre else []),
    ]
    return {"launch.sh": script(lines, first=["pipefail.sh"]), **pre, **post}
