"""Where a TAO run's inputs and results live, and so its storage tier: A, B or C."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, Span, error, refuse, warning
from tao_compile.model.action import Action, Input
from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import Folder, storage_of
from tao_compile.model.texts import texts
from tao_compile.names import short_hash, slug
from tao_compile.pods import TAO
from tao_compile.source.config import Config
from tao_compile.values import Json, dotted
from tao_compile.workloads.common import filled, within

RESULTS = "/results"
SCRATCH = "/tao-run"  # writable, and private to one pod
S3 = "s3://"
_SCHEME = re.compile(r"([a-zA-Z][\w+.-]*)://")
_S3_ADDRESS = re.compile(r"s3://[A-Za-z0-9][\w.-]*(/(?!.*\$\{).*)?")


class Fetch(NamedTuple):
    source: str  # bucket and key
    path: str
    optional: bool


class Layout(NamedTuple):
    tier: str
    results: str  # as the container sees it
    folder: Folder | None = None  # the run's own, on a volume; it is also at /results
    upload_to: str | None = None  # bucket and prefix
    paths: tuple[tuple[Input, str | None], ...] = ()  # each input as the container sees it; None if it is left out
    fetches: tuple[Fetch, ...] = ()
    notes: tuple[Diagnostic, ...] = ()

    @property
    def is_staged(self) -> bool:
        return self.tier == "B" and bool(self.fetches and self.folder)

    @property
    def is_at_results(self) -> bool:
        """Whether /results is the results folder itself."""
        return self.results in (RESULTS, self.folder and self.folder.path)

    @property
    def results_apart(self) -> bool:
        """Whether the user has put the results somewhere that /results does not show."""
        return not self.is_at_results and not within(self.results, RESULTS)


def users_mounts(infra: Config) -> list[Json]:
    """What `podTemplate` mounts in the workload's container."""
    containers = infra.get("podTemplate.spec.containers", ())
    own = (one for one in containers if one.get("name", "main") in ("main", TAO))
    return [mount for container in own for mount in container.get("volumeMounts", ())]


def _results(inputs: Inputs, action: Action, folder: Folder | None, folder_id: str) -> str:
    written = action.spec.get("results_dir")
    written = filled(written, {"job_id": folder_id}) if type(written) is str else ""
    if written.startswith("/") and "{" not in written and not within(written := posixpath.normpath(written), RESULTS):
        # TAO resumes from whatever it finds, so the points of a sweep must not share a folder.
        shared = inputs.request.swept and folder_id not in written
        return f"{written}/{slug(inputs.request.name or '')}" if shared else written
    if written.startswith(f"{RESULTS}/"):
        return folder.path if folder else RESULTS
    if root := texts(inputs.infra, "launch.env").get("TAO_RESULTS_ROOT"):
        return posixpath.normpath(posixpath.join("/", root, folder_id))
    if any(mount["mountPath"] == RESULTS for mount in users_mounts(inputs.infra)) and not folder:
        return f"{RESULTS}/{folder_id}"
    return folder.path if folder else RESULTS


def _address(uri: str, at: Span) -> str:
    if not _S3_ADDRESS.fullmatch(uri):
        message = "this is not an S3 address that can be known before the run"
        raise refuse("invalid-value", at, message, "Write `s3://bucket/key`, with no `${...}`.")
    return uri.removeprefix(S3).rstrip("/")


def _upload_target(inputs: Inputs, action: Action, folder_id: str) -> str | None:
    written = action.spec.get("results_dir")
    if type(written) is str and written.startswith(S3):
        root = _address(written, action.spec.span("results_dir"))
        return filled(root, {"job_id": folder_id}) if "{job_id}" in root else f"{root}/{folder_id}"
    env = texts(inputs.infra, "launch.env")
    bucket = inputs.infra.get("storage.bucket") or (None if "TAO_RESULTS_ROOT" in env else env.get("S3_BUCKET_NAME"))
    return f"{bucket.removeprefix(S3).rstrip('/')}/results/{folder_id}" if bucket else None


def _tier_notes(infra: Config, action: Action, layout: Layout, remote: list[Input]) -> Iterator[Diagnostic]:
    chosen = infra.span("storage.tier")
    if layout.tier == "A" and (remote or layout.upload_to):
        at = remote[0].at if remote else chosen
        message, fix = "storage tier A moves nothing to or from S3", "Use paths on a volume, or tier B or C."
        yield error("storage-tier", at, message, fix, *([chosen] if remote else []))
    elif layout.tier == "B" and not layout.folder:
        fix = "Add a `workspace`, or use tier C."
        yield error("storage-tier", chosen, "storage tier B needs a volume to copy to", fix)
    elif layout.tier == "C" and remote and action.gpus:
        message = f"{action.nodes * action.gpus} GPUs idle while the pods fetch their inputs (storage tier C)"
        fix = "With a `workspace` and tier B, a CPU Job fetches them first."
        yield warning("gpus-idle-during-fetch", remote[0].at, message, fix)


def _fetches(remote: list[Input], base: str) -> dict[str, Fetch]:
    """One for each address. The folder is named for it, so that a resumed run never mixes two data sets."""
    fetches: dict[str, Fetch] = {}
    for entry in remote:
        source = _address(entry.uri, entry.at)
        name = re.sub(r"[^A-Za-z0-9_.-]+", "_", posixpath.basename(source)).strip(".") or "input"
        optional = entry.optional and (source not in fetches or fetches[source].optional)
        fetches[source] = Fetch(source, f"{base}/inputs/{short_hash(source)}/{name}", optional)
    return fetches


def _unfetchable(entry: Input, scheme: str) -> Diagnostic:
    left_out = f", so the optional `{dotted(entry.key)}` is left out" if entry.optional else ""
    fix = "Copy it to S3 or to a mounted volume, and name it there."
    report = warning if entry.optional else error
    return report("input-scheme", entry.at, f"`{scheme}://` cannot be fetched{left_out}", fix)


def layout_of(inputs: Inputs, action: Action, folder_id: str) -> Layout:
    folder = storage_of(inputs.infra).results_folder(folder_id)
    upload_to = _upload_target(inputs, action, folder_id)
    remote = [entry for entry in action.inputs if entry.uri.startswith(S3)]
    tier = inputs.infra.get("storage.tier") or ("A" if not remote and not upload_to else "B" if folder else "C")
    layout = Layout(tier, _results(inputs, action, folder, folder_id), folder, upload_to)
    notes = list(_tier_notes(inputs.infra, action, layout, remote))
    fetches = _fetches(remote, folder.path if tier == "B" and folder else SCRATCH)
    paths: list[tuple[Input, str | None]] = []
    for entry in action.inputs:
        scheme = match[1] if (match := _SCHEME.match(entry.uri)) else None
        if scheme == "s3":
            paths.append((entry, fetches[_address(entry.uri, entry.at)].path))
        elif scheme in ("lustre", "file"):
            paths.append((entry, "/" + entry.uri.partition("://")[2].lstrip("/")))
        else:
            paths.append((entry, None if scheme and entry.optional else entry.uri))
            notes += [_unfetchable(entry, scheme)] if scheme else []
    return layout._replace(paths=tuple(paths), fetches=tuple(fetches.values()), notes=tuple(notes))
