"""What a TAO pod moves itself: inputs before the workload (storage tier C), and results after it."""

from shlex import quote

from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import storage_of
from tao_compile.plan import Unit
from tao_compile.pods import mount, patch, within
from tao_compile.source.config import Config
from tao_compile.workloads.tao.layout import RANK0_AT_WORK, RESULTS, SCRATCH, Layout, mounted_paths
from tao_compile.workloads.tao.rclone import credentials, fetch_lines, rclone_container, s3_script, with_run_folder

_START_SECONDS = 900  # the upload container starts after the workload's, so this is only for retries of a pull
_GRACE_SECONDS = 600


def with_results_mounted(infra: Config, unit: Unit, layout: Layout) -> Unit:
    template, mounted = unit.template, mounted_paths(infra)
    if layout.folder and layout.owns_root:
        template = with_run_folder(template, layout.folder, RESULTS)
    for folder in layout.uploads:  # the upload container cannot see the workload's own disk
        if not any(within(folder, path) for path in mounted):
            template = mount(template, "results" if folder == RESULTS else "results-dir", {"emptyDir": {}}, folder)
    if layout.upload_to or layout.fetches:  # ahead of placement, so that the other containers can have them too
        for volume in storage_of(infra).volumes:
            template = mount(template, volume.name, volume.source, volume.mount_path)
    return unit.with_template(template)


def _exclusion(pattern: str) -> str:
    """In TAO's patterns, `logs/` and `logs/*` take in all that is below."""
    return f"--exclude {quote(pattern.removesuffix('*') + '**' if pattern.endswith(('/', '/*')) else pattern)}"


def _upload_lines(infra: Config, layout: Layout, excludes: tuple[str, ...]) -> list[str]:
    patterns = [".tao/", *(["/inputs/"] if layout.folder else []), *filter(None, excludes)]
    target, flags = f"{quote(str(layout.upload_to))} {RANK0_AT_WORK}", " ".join(map(_exclusion, patterns))
    return [
        f"await_workload {SCRATCH} {int(infra.get('deadlines.start', _START_SECONDS))}",
        *(f"upload {quote(folder)} {target} {flags}" for folder in layout.uploads),
    ]


def _needs_earlier_results(inputs: Inputs, unit: Unit, layout: Layout) -> bool:
    """Whether the run carries on from results that may be nowhere but on S3."""
    lasting = [volume.mount_path for volume in storage_of(inputs.infra).volumes if "emptyDir" not in volume.source]
    is_kept = any(within(layout.results, path) for path in (*lasting, *([RESULTS] if layout.folder else [])))
    return bool(inputs.request.resume or unit.kind == "JobSet") and not is_kept


def _before_lines(inputs: Inputs, unit: Unit, layout: Layout) -> list[str]:
    lines = fetch_lines(layout.fetches if layout.tier == "C" else ())
    if not layout.upload_to:
        return lines
    if _needs_earlier_results(inputs, unit, layout):
        # Another rank's check of the bucket may be listed, and gone before it is read.
        flags = f"--links --update {_exclusion('.tao/')}"
        lines.append(f"fetch optional {quote(layout.upload_to)} {quote(layout.uploads[0])} {flags}")
    check = f'require_writable {quote(f"{layout.upload_to}/.tao/check-")}"${{JOB_COMPLETION_INDEX:-0}}"'
    return [check, *lines, f"mkfifo {SCRATCH}/.alive"]


def with_transfers(inputs: Inputs, unit: Unit, layout: Layout, excludes: tuple[str, ...]) -> Unit:
    infra, files = inputs.infra, dict(unit.files)
    if lines := _before_lines(inputs, unit, layout):
        # The workload may be another user, and these folders are the pod's own.
        files["fetch.sh"] = s3_script(["umask 0", *lines])
        unit = unit.patched(
            patch(initContainers=[rclone_container(infra, "fetch", unit.template) | credentials(infra)])
        )
    if layout.upload_to:
        files["upload.sh"] = s3_script(_upload_lines(infra, layout, excludes))
        uploader = rclone_container(infra, "upload", unit.template) | credentials(infra)
        unit = unit.patched(patch(containers=[uploader], terminationGracePeriodSeconds=_GRACE_SECONDS))
    return unit._replace(files=files)
