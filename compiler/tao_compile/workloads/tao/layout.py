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
from tao_compile.pods import TAO, within
from tao_compile.source.config import Config
from tao_compile.values import Json, dotted
from tao_compile.workloads.common import filled
from tao_compile.workloads.tao.arguments import flag_values
from tao_compile.workloads.tao.spec import as_tao_reads

RESULTS = "/results"
SCRATCH = "/tao-run"  # writable, and private to one pod
RANK0_AT_WORK = ".tao-rank0"  # in each folder that rank 0 has yet to upload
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
    folder: Folder | None = None  # the run's own, on a volume
    upload_to: str | None = None  # bucket and prefix
    asked: str = ""  # the recipe's absolute `results_dir`, which `results` replaces
    owns_root: bool = False  # /results is the run's own folder, not a volume of the user's
    paths: tuple[tuple[Input, str | None], ...] = ()  # each input as the container sees it; None if it is left out
    fetches: tuple[Fetch, ...] = ()
    notes: tuple[Diagnostic, ...] = ()

    @property
    def is_staged(self) -> bool:
        return self.tier == "B" and bool(self.fetches and self.folder)

    @property
    def uploads(self) -> tuple[str, ...]:
        """The folders that go to S3. The first holds the results."""
        if not self.upload_to:
            return ()
        if not self.owns_root:
            return (self.results,)
        is_shown = within(self.results, RESULTS) or (self.folder and within(self.results, self.folder.path))
        return (RESULTS,) if is_shown else (self.results, RESULTS)


def users_mounts(infra: Config) -> list[Json]:
    """What `podTemplate` mounts in the workload's container."""
    containers = infra.get("podTemplate.spec.containers", ())
    own = (one for one in containers if one.get("name", "main") in ("main", TAO))
    return [mount for container in own for mount in container.get("volumeMounts", ())]


def mounted_paths(infra: Config) -> list[str]:
    """Where the infra file puts volumes in the workload's container."""
    own = (mount["mountPath"] for mount in users_mounts(infra))
    return [*(volume.mount_path for volume in storage_of(infra).volumes), *own]


def _written(action: Action) -> tuple[str, Span]:
    """The recipe's `results_dir`, or in args mode that flag's value."""
    if action.args and "results_dir" in action.outputs:
        for index, prefix in flag_values(action.args, "results_dir"):
            return action.args[index].removeprefix(prefix), action.settings.span(("args", index))
    value = as_tao_reads(action.spec, "results_dir")
    return value if type(value) is str else "", action.spec.span("results_dir")


def _results(inputs: Inputs, layout: Layout, folder_id: str) -> str:
    asked, folder = layout.asked, layout.folder
    own = folder.path if folder else RESULTS
    if layout.owns_root and asked.startswith(f"{RESULTS}/"):
        return own + asked.removeprefix(RESULTS)
    if asked not in ("", RESULTS):
        # TAO resumes from whatever it finds, so the points of a sweep must not share a folder.
        is_shared = inputs.request.swept and folder_id not in asked
        return f"{asked}/{slug(inputs.request.name or '')}" if is_shared else asked
    root = texts(inputs.infra, "launch.env").get("TAO_RESULTS_ROOT")
    if not root and not layout.owns_root and not (folder and (not asked or within(folder.path, RESULTS))):
        root = RESULTS  # a volume that other runs mount there too
    return posixpath.normpath(posixpath.join("/", root, folder_id)) if root else own


def _address(uri: str, at: Span) -> str:
    if not _S3_ADDRESS.fullmatch(uri):
        message = "this is not an S3 address that can be known before the run"
        raise refuse("invalid-value", at, message, "Write `s3://bucket/key`, with no `${...}`.")
    return uri.removeprefix(S3).rstrip("/")


def _upload_target(inputs: Inputs, written: str, at: Span, folder_id: str) -> str | None:
    if written.startswith(S3):
        root = _address(written, at)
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
    written, at = _written(action)
    upload_to = _upload_target(inputs, written, at, folder_id)
    remote = [entry for entry in action.inputs if entry.uri.startswith(S3)]
    tier = inputs.infra.get("storage.tier") or ("A" if not remote and not upload_to else "B" if folder else "C")
    written = filled(written, {"job_id": folder_id})
    asked = posixpath.normpath(written) if written.startswith("/") and "{" not in written else ""
    owns_root = not any(within(path, RESULTS) for path in mounted_paths(inputs.infra))
    layout = Layout(tier, "", folder, upload_to, asked, owns_root)
    layout = layout._replace(results=_results(inputs, layout, folder_id))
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
