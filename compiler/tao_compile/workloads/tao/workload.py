"""The pods that do a TAO action's work: their command, variables and files."""

import posixpath
import re
import shlex
from collections.abc import Mapping

from tao_compile.model.action import Action
from tao_compile.model.inputs import Inputs
from tao_compile.plan import Unit
from tao_compile.pods import mount
from tao_compile.source.files import Sources
from tao_compile.workloads.common import filled, folder_id, launch_variables, with_files
from tao_compile.workloads.ranks import Ranks, network_lines, ranks_unit
from tao_compile.workloads.scripts import on_rank0
from tao_compile.workloads.tao.binding import Bound, bind
from tao_compile.workloads.tao.command import command_of
from tao_compile.workloads.tao.launch import launch_files, spec_lines
from tao_compile.workloads.tao.layout import RANK0_AT_WORK, RESULTS, SCRATCH, Layout
from tao_compile.workloads.tao.spec import spec_text
from tao_compile.workloads.tao.supporting import supporting_files


def _environment(action: Action, layout: Layout, values: Mapping[str, str]) -> dict[str, str]:
    env = {"TAO_JOB_ID": values["job_id"], "TAO_RESULTS_DIR": layout.results}
    root, name = posixpath.split(layout.results)
    if name == values["job_id"]:
        env["TAO_RESULTS_ROOT"] = root
    for entry, path in layout.paths if action.args is not None else ():
        if path:
            env["TAO_INPUT_" + re.sub(r"\W", "_", "_".join(map(str, entry.key)), flags=re.ASCII).upper()] = path
    requested = action.request.get("environment", {}) if action.request else {}
    declared = action.execution.get("environment", {}) | dict(sorted(requested.items()))
    return env | {name: filled(value, values) for name, value in declared.items()}


def workload_unit(
    sources: Sources, inputs: Inputs, action: Action, ranks: Ranks, layout: Layout, run_id: str, waits: list[str]
) -> tuple[Unit, Bound]:
    spec_name = f"spec.{action.config_format}"
    # A resumed run keeps the earlier job id, since folders are named after it.
    values = {"job_id": folder_id(inputs, run_id), "results_dir": layout.results}
    if action.args is None:
        values["config_path"] = f"{SCRATCH}/{spec_name}"
    bound = bind(action, layout, values)
    argv, command_file = command_of(action, bound.args, values)
    files, setup = supporting_files(sources, action)
    files |= command_file
    if action.args is None:
        files[spec_name] = spec_text(bound.spec, action)
        setup += spec_lines(layout, spec_name)
    if inputs.request.resume:
        setup = [*on_rank0([f"require_earlier_run {shlex.quote(layout.results)}"]), *setup]
    there = (RESULTS, layout.owns_root and layout.folder and layout.folder.path, action.request and layout.results)
    if folders := [folder for folder in dict.fromkeys([layout.results, *bound.folders]) if folder not in there]:
        setup.append(f"mkdir -p {shlex.join(folders)}")
    if ranks.nodes > 1:
        setup += on_rank0([f": >{shlex.quote(folder)}/{RANK0_AT_WORK}" for folder in layout.uploads])
    setup += [*waits, *network_lines(inputs, ranks)]
    if files or setup or layout.upload_to or action.execution.data.keys() - {"environment"}:
        files |= launch_files(inputs, action, layout, setup, argv[0], values)
    env = _environment(action, layout, values) | launch_variables(inputs.infra, run_id)
    unit = ranks_unit(inputs, "training", run_id, ranks, action.image, argv, env, files)
    if files or layout.fetches:
        unit = unit.with_template(mount(with_files(unit.template, run_id), "tao-run", {"emptyDir": {}}, SCRATCH))
    return unit._replace(labels={"tao-job": run_id}), bound
