"""Storage tier B: a CPU Job copies the inputs to the run's folder, and no GPU is held until it has ended."""

import posixpath

from tao_compile import marks
from tao_compile.model.storage import Folder
from tao_compile.names import sibling
from tao_compile.plan import PodGroup, Unit
from tao_compile.pods import patch
from tao_compile.source.config import Config
from tao_compile.values import Json
from tao_compile.well_known import REQUIRED
from tao_compile.workloads.common import with_files
from tao_compile.workloads.scripts import script, supervised
from tao_compile.workloads.tao.layout import Layout
from tao_compile.workloads.tao.rclone import credentials, fetch_lines, rclone_container, s3_script, with_run_folder

ROLE = "stage"
_GATE = "staged"
_NOT_YET = 75
_START_SECONDS = 3600


def _apart_from(run_id: str, role: str) -> Json:
    """Every node has the same OS label, so a pod with this affinity is not placed while such a pod runs anywhere."""
    term = {"labelSelector": {"matchLabels": {marks.ID: run_id, marks.ROLE: role}}, "topologyKey": "kubernetes.io/os"}
    return {"podAntiAffinity": {REQUIRED: [term]}}


def _stage_job(infra: Config, layout: Layout, folder: Folder, run_id: str, marker: str) -> Unit:
    name = sibling(run_id, ROLE)
    lines = [
        f"mkdir -p {posixpath.dirname(marker)}",
        f"rm -f {marker}.failed {marker}.done",
        f"trap '[ -e {marker}.done ] || touch {marker}.failed' EXIT",
        *supervised([*fetch_lines(layout.fetches), f"touch {marker}.done"]),
    ]
    # An early GPU pod's anti-affinity holds this one back anyway. Unless it says so too, the scheduler misses that
    # pod's end, and only tries again after five minutes.
    containers, affinity = [rclone_container(infra, ROLE) | credentials(infra)], _apart_from(run_id, "training")
    template = {"spec": {"restartPolicy": "Never", "containers": containers, "affinity": affinity}}
    group = PodGroup(ROLE, "head", 1, 0, with_run_folder(with_files(template, name), folder, "/tao-results"))
    return Unit("Job", ROLE, name, (group,), wave=-1, files={f"{ROLE}.sh": s3_script(lines)})


def _held_back(infra: Config, unit: Unit, marker: str) -> Unit:
    """For Flux, Helm and kubectl, which ignore waves. A pod that was placed before the staging pod is replaced."""
    over = patch(initContainers=[rclone_container(infra, _GATE, unit.template)], affinity=_apart_from(unit.name, ROLE))
    rule = {"action": "Ignore", "onExitCodes": {"containerName": _GATE, "operator": "In", "values": [_NOT_YET]}}
    gate = script([f"require_staged {marker} {int(infra.get('deadlines.start', _START_SECONDS))} {_NOT_YET}"])
    return unit.patched(over)._replace(
        settings={**unit.settings, "podFailurePolicy": {"rules": [rule]}}, files={**unit.files, f"{_GATE}.sh": gate}
    )


def with_staging(infra: Config, unit: Unit, layout: Layout) -> tuple[Unit, ...]:
    """The run's Jobs, in start order."""
    if not layout.is_staged or not layout.folder:
        return (unit,)
    marker = f"{layout.folder.path}/.tao/staging-{unit.name}"
    return _stage_job(infra, layout, layout.folder, unit.name, marker), _held_back(infra, unit, marker)
