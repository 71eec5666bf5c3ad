"""Where a Ray job's code comes from: the image, a checkout on the workspace, or an upload."""

from shlex import quote

from tao_compile.diagnostics import Diagnostic, error
from tao_compile.model.storage import storage_of
from tao_compile.source.config import Config

Upload = tuple[str, ...] | None  # the paths, empty for tao-apply's default ones; None if nothing is uploaded
_SOURCE = "launch.codeSource"


def code_path(infra: Config) -> str | None:
    """Where a job starts, if not in the image's own folder or in an upload."""
    workspace, checkout = storage_of(infra).workspace, infra.get("workspace.repoSubdir")
    implied = (
        f"{workspace.mount_path}/{checkout}" if infra.get(_SOURCE) == "lustre" and workspace and checkout else None
    )
    path: str | None = infra.get("launch.codePath", implied)
    return path


def training_upload(infra: Config, long_lived: bool) -> Upload:
    source, paths = infra.get(_SOURCE), infra.get("launch.rayUploadPaths")
    implied = source is None and paths and long_lived and infra.get("launch.runMode") != "batch"  # as in nrl-k8s
    return tuple(paths or ()) if source == "upload" or implied else None


def code_lines(infra: Config, upload: Upload) -> list[str]:
    """Shell lines that make a job use its code."""
    folder = code_path(infra) if upload is None else None
    if not folder:
        return []
    # The image has NeMo-RL installed, and Python would import that beside the checkout's scripts.
    first = ['export PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"'] if infra.get(_SOURCE) == "lustre" else []
    return [f"cd {quote(folder)}", *first]


def code_faults(infra: Config) -> list[Diagnostic]:
    if infra.get(_SOURCE) != "lustre" or code_path(infra):
        return []
    message = "the code is to come from `lustre`, but nothing says where it is, so the image's would run"
    return [error("missing-key", infra.span(_SOURCE), message, "Set `launch.codePath`, or `workspace.repoSubdir`.")]
