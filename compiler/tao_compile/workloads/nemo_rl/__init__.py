"""A NeMo-RL recipe as Ray clusters and jobs."""

import posixpath

from tao_compile.diagnostics import error
from tao_compile.model.infra import RAY_ROLES
from tao_compile.model.inputs import Inputs
from tao_compile.model.nodes import GPUS, NODES, algorithm_of
from tao_compile.names import RAY_CLUSTER, RAY_JOB, dns_name, with_digest
from tao_compile.plan import Entrypoint, Output, Plan, Unit
from tao_compile.source.config import Config
from tao_compile.values import present
from tao_compile.workloads.common import folder_id, health_checks, run_name
from tao_compile.workloads.deployments import deployment_units
from tao_compile.workloads.nemo_rl.clusters import cluster_unit
from tao_compile.workloads.nemo_rl.code import code_faults, code_path, training_upload
from tao_compile.workloads.nemo_rl.daemon import daemon_unit
from tao_compile.workloads.nemo_rl.entry_script import entry_script
from tao_compile.workloads.nemo_rl.entrypoint import KEY, PLACEHOLDER, read_entrypoint
from tao_compile.workloads.nemo_rl.recipe import CHECKPOINTS, LOGS, prepare
from tao_compile.workloads.nemo_rl.training import training_unit

_WAVES = {"generation": -5, "gym": -5, "training": -3}  # each cluster's daemon comes one later
_IMAGE_FOLDER, _UPLOAD_FOLDER = "/opt/nemo-rl", "/tmp/ray/working_dir"


def _cluster(inputs: Inputs, recipe: Config, role: str, run: str) -> Unit:
    """Unless it is named, runs of one shape share a training cluster. A side cluster holds one run's state."""
    cluster = cluster_unit(inputs, recipe, role, "", _WAVES[role])
    stem, suffix = run, f"-{role}"
    if role == "training":
        nodes = sum(group.pods for group in cluster.workers)
        gpus = max((group.gpus for group in cluster.workers), default=0)
        stem = f"{inputs.request.user or 'ray'}-{inputs.hardware.name or 'cluster'}"
        suffix = f"-{nodes}n{gpus}g" + (f"-s{cluster.segment}" if cluster.segment else "")
    default = dns_name(stem, RAY_CLUSTER - len(suffix)) + suffix
    return cluster._replace(name=inputs.infra.get(("kuberay", role, "name"), default))


def _checkpoints(inputs: Inputs, recipe: Config, entrypoint: Entrypoint) -> tuple[Output, ...]:
    """Where checkpoints go, unless they are off or only the shell knows."""
    path = recipe.get(CHECKPOINTS)
    if recipe.get("checkpointing.enabled") is not True or type(path) is not str:
        return ()
    head = inputs.infra.get("kuberay.training.spec.headGroupSpec.template.spec.containers.0.workingDir")
    uploaded = training_upload(inputs.infra, inputs.request.raycluster) is not None
    folder = _UPLOAD_FOLDER if uploaded else code_path(inputs.infra) or head or _IMAGE_FOLDER
    for command in entrypoint.script.commands if entrypoint.script and not path.startswith("/") else ():
        if command is entrypoint.command:
            break
        if len(command.words) > 1 and command.words[0].value in ("cd", "pushd"):
            if not command.words[-1].known:
                return ()
            folder = posixpath.join(folder, command.words[-1].value)
    return (Output(posixpath.normpath(posixpath.join(folder, path)), recipe.span(CHECKPOINTS), "checkpoints"),)


def lower_nemo_rl(inputs: Inputs) -> Plan:
    infra, name = inputs.infra, run_name(inputs)
    run_id = with_digest(name, RAY_JOB)
    entrypoint, script, notes = read_entrypoint(inputs)
    mounted, recipe, recipe_notes = prepare(inputs, entrypoint, folder_id(inputs, run_id))
    clusters_only = infra.get("launch.mode") == "bringup"
    if script is None:
        default = entry_script(recipe)
        script = f"python -u {default} --config {PLACEHOLDER}\n"
        if default is None and not clusters_only:
            fix = f"Set `{KEY}`, such as `python examples/run_eval.py --config {PLACEHOLDER}`."
            notes.append(
                error(
                    "entrypoint-needed", infra.span(KEY), "no entrypoint follows from this recipe", fix, recipe.origin
                )
            )
    units = deployment_units(inputs)
    for role in RAY_ROLES:
        if role == "training" or infra.get(("kuberay", role)) is not None:
            cluster = _cluster(inputs, recipe, role, name)
            if role != "training" or inputs.request.raycluster or clusters_only:
                units += filter(None, (cluster, daemon_unit(inputs, cluster)))
    units.sort(key=lambda unit: unit.wave)
    if not clusters_only:
        waits = health_checks(infra, units)
        units.append(training_unit(inputs, cluster, run_id, mounted, script, waits))
    outputs = () if clusters_only else _checkpoints(inputs, recipe, entrypoint)
    logs = recipe.get(LOGS)
    record = present(
        network_arch="nemo-rl",
        action=algorithm_of(recipe) or "run",
        results_dir=outputs[0].path if outputs else logs if type(logs) is str else None,
        storage_tier="A",
    )
    return Plan(
        inputs,
        name,
        cluster.name if clusters_only else run_id,
        recipe,
        tuple(units),
        record,
        shape=(recipe.span(NODES), recipe.span(GPUS)),
        outputs=outputs,
        notes=(*notes, *recipe_notes, *code_faults(infra)),
        entrypoint=entrypoint,
    )
