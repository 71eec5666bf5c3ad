"""A TAO action as a Job, with whatever stages its inputs and keeps its results."""

import json
import posixpath
import re
from hashlib import sha256
from shlex import quote

from tao_compile.diagnostics import Diagnostic, refuse
from tao_compile.model.action import Action, action_of
from tao_compile.model.inputs import Inputs
from tao_compile.names import tao_job_name, with_digest
from tao_compile.plan import PENDING_DIGEST, Output, Plan, Unit
from tao_compile.pods import mount
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.values import present
from tao_compile.workloads.common import filled, fit_notice, folder_id, health_checks, launch_variables, run_name
from tao_compile.workloads.deployments import deployment_units
from tao_compile.workloads.ranks import Ranks, before_launch, ranks_unit
from tao_compile.workloads.scripts import FILES_AT, script
from tao_compile.workloads.tao.launch import command_of, execution_lines, supporting_files
from tao_compile.workloads.tao.request import results_of, staging_map, with_request, within
from tao_compile.workloads.tao.spec import spec_text, with_counts, with_outputs, with_placeholders, with_value
from tao_compile.workloads.tao.transfer import (
    RESULTS,
    SCRATCH,
    Transfers,
    launch_lines,
    plan_transfers,
    stage_unit,
    with_transfers,
)


def _fitted(inputs: Inputs, action: Action) -> tuple[Action, list[Diagnostic]]:
    total = action.nodes * action.gpus
    size = min(inputs.hardware.gpus, total)
    if not inputs.infra.get("fit") or size in (0, action.gpus):
        return action, []
    if total % size or action.request:
        message = (
            f"no equivalent shape on {inputs.profile.name}: {total} GPUs are not a whole number of {size}-GPU nodes"
        )
        fix = f"Ask for {total // size * size} or {(total // size + 1) * size} GPUs in all."
        if action.request:
            message, fix = (
                "an action request runs on one node, so it cannot be reshaped",
                f"Ask for at most {size} GPUs.",
            )
        raise refuse(
            "no-fit", inputs.infra.span("fit"), message, fix, *action.settings.places(action.nodes_key, action.gpus_key)
        )
    settings, key = action.settings, "execution.distributed.processes_per_node"
    if settings.get(key) == action.gpus:
        settings = settings.with_value(key, size, inputs.infra.span("fit"))
    return action._replace(nodes=total // size, gpus=size, settings=settings), [fit_notice(inputs)]


def _with_paths(args: list[str], paths: dict[str, str], replaced: dict[str, str]) -> list[str]:
    """In args mode, a path replaces its URI, or the value of the flag that is named after its key."""
    flags = {f"--{spelling}": path for key, path in paths.items() for spelling in (key, key.replace("_", "-"))}
    result = []
    for before, word in zip(["", *args], args, strict=False):
        flag, equals, _ = word.partition("=")
        result.append(
            replaced.get(word) or flags.get(before) or (f"{flag}={flags[flag]}" if equals and flag in flags else word)
        )
    return result


def _spec_and_args(
    action: Action, transfers: Transfers, values: dict[str, str]
) -> tuple[Config, list[str], list[Output]]:
    spec = with_counts(with_placeholders(action.spec, values), action)
    args = [filled(word, values) for word in action.args or ()]
    if action.args is not None:
        paths = {".".join(map(str, entry.key)): path for entry, path in transfers.paths.items()}
        args = _with_paths(args, paths, {entry.uri: path for entry, path in transfers.paths.items()})
        return spec, args, [Output(transfers.results, action.settings.span("declared_outputs"), "results")]
    for entry, path in transfers.paths.items():
        spec = with_value(spec, entry.key, path)
    spec, outputs = with_outputs(spec, action, transfers.results)
    return spec, args, outputs


def _environment(inputs: Inputs, action: Action, transfers: Transfers, values: dict[str, str]) -> dict[str, str]:
    env = {"TAO_JOB_ID": values["job_id"], "TAO_RESULTS_DIR": transfers.results}
    if transfers.folder:
        env["TAO_RESULTS_ROOT"] = posixpath.dirname(transfers.results)
    if action.args is not None:
        for entry, path in transfers.paths.items():
            env["TAO_INPUT_" + re.sub(r"\W", "_", "_".join(map(str, entry.key)), flags=re.ASCII).upper()] = path
    declared = action.execution.get("environment", {}) | dict(
        sorted(action.request.get("environment", {}).items()) if action.request else ()
    )
    env |= {name: filled(value, values) for name, value in declared.items()}
    return env | launch_variables(inputs.infra, values["job_id"])


def _job(
    sources: Sources, inputs: Inputs, action: Action, ranks: Ranks, transfers: Transfers, run_id: str, waits: list[str]
) -> tuple[Unit, Config, list[Output]]:
    spec_name = f"spec.{action.config_format}"
    values = {"job_id": run_id, "results_dir": transfers.results}
    if action.args is None:
        values["config_path"] = f"{SCRATCH}/{spec_name}"
    spec, args, outputs = _spec_and_args(action, transfers, values)
    argv, command_file = command_of(action, args, values)
    files, lines = supporting_files(sources, action, spec_name)
    if action.args is None:
        files[spec_name] = spec_text(spec, action.config_format)
        # TAO rewrites its spec in place; if it cannot, each pod trains alone.
        lines.append(f"cat {FILES_AT}/{spec_name} >{SCRATCH}/{spec_name}")
    if transfers.folder:
        lines.append(f"mkdir -p {quote(transfers.results)}")
    transfer_pieces, transfer_lines = launch_lines(inputs, transfers, run_id)
    network_pieces, network_lines = before_launch(inputs, ranks)
    pieces, run_lines, command_files = execution_lines(action, argv, values)
    files |= command_file | command_files
    needs_launcher = files or transfer_lines or network_lines or waits or action.execution.data or transfers.fetches
    if needs_launcher:
        pieces = ["pipefail.sh", *transfer_pieces, *network_pieces, *(["await_health.sh"] if waits else []), *pieces]
        steps = ["trap 'exit 143' TERM INT", *transfer_lines, *lines, *waits, *network_lines, *run_lines]
        files["launch.sh"] = script(pieces, steps)
    unit = ranks_unit(
        inputs, "training", run_id, ranks, action.image, argv, _environment(inputs, action, transfers, values), files
    )
    if needs_launcher:
        (group,) = unit.groups
        unit = unit._replace(
            groups=(group._replace(template=mount(group.template, "tao-run", {"emptyDir": {}}, SCRATCH)),)
        )
    return unit, spec, outputs


def lower_tao(sources: Sources, inputs: Inputs) -> Plan:
    infra, name = inputs.infra, run_name(inputs)
    action, notes = _fitted(inputs, action_of(sources, inputs.recipe))
    gpus = int(infra.get("resources.training.worker.gpu", action.gpus))
    ranks = Ranks(action.nodes, gpus, int(infra.get("restarts", action.settings.get("restarts", 0))))
    if action.request:
        run_id = f"{tao_job_name(name)[: ranks.name_limit - len(PENDING_DIGEST) - 1].rstrip('-')}-{PENDING_DIGEST}"
        transfers = Transfers("A", results_of(action.request), None, None, {}, [], [])
    else:
        run_id = with_digest(name, ranks.name_limit)
        transfers = plan_transfers(inputs, action, folder_id(inputs, run_id))
    deployments = deployment_units(inputs)
    unit, spec, outputs = _job(sources, inputs, action, ranks, transfers, run_id, health_checks(infra, deployments))
    attachments: list[object] = [action.skill and (action.skill.info.data, action.skill.spec_schema is None)]
    if action.request:
        staging = staging_map(sources, infra)
        attachments.append(staging.data)
        (group,) = unit.groups
        template = with_request(group.template, action, infra, staging, f"{tao_job_name(name)}-creds")
        unit = unit._replace(
            groups=(group._replace(template=template),), annotations={"tao.nvidia.com/job-record-id": name}
        )
    unit = with_transfers(inputs, unit._replace(labels={"tao-job": run_id}), transfers, action)
    if transfers.upload_to:
        outputs = [
            output._replace(uploaded=within(output.path, RESULTS) or within(output.path, transfers.results))
            for output in outputs
        ]
    written = outputs[0].path if outputs and not within(outputs[0].path, RESULTS) else transfers.results
    record = present(
        network_arch=action.network,
        action=action.name,
        results_dir=f"s3://{transfers.upload_to}" if transfers.upload_to and not transfers.folder else written,
        storage_tier=transfers.tier,
        upload_excludes=list(action.excludes),
    )
    stage = stage_unit(inputs, transfers, run_id)
    return Plan(
        inputs,
        name,
        run_id,
        spec,
        (*deployments, *([stage] if stage else []), unit),
        record,
        shape=(action.settings.span(action.nodes_key), action.settings.span(action.gpus_key)),
        outputs=tuple(outputs),
        notes=(*notes, *transfers.notes),
        action=action,
        attachments=(sha256(json.dumps(attachments).encode()).hexdigest(),),
    )
