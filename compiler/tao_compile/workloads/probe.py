"""The NCCL probe: one all-reduce over two nodes, on a run's image and profile, under a timeout."""

from tao_compile.model.action import action_of
from tao_compile.model.inputs import Inputs
from tao_compile.model.nodes import GPUS
from tao_compile.names import with_digest
from tao_compile.plan import Plan
from tao_compile.source.files import Sources
from tao_compile.workloads.common import launch_variables, run_name
from tao_compile.workloads.ranks import Ranks, network_lines, ranks_unit, rendezvous_seconds, torchrun
from tao_compile.workloads.scripts import FILES_AT, piece, script, supervised

_TIMEOUT = 300
_LONGEST_TIMEOUT = 1800  # `deadlines.run` may be meant for a training of days
_START_UP_SECONDS = 120  # for torchrun and the import of PyTorch
_FAILED = "NCCL_PROBE_BAD the probe did not finish; the cause is above"


def lower_probe(sources: Sources, inputs: Inputs) -> Plan:
    infra, profile = inputs.infra, inputs.profile
    action = action_of(sources, inputs.recipe) if inputs.workload == "tao" else None
    asked = action.gpus if action else inputs.recipe.get(GPUS)
    gpus = int(infra.get("resources.training.worker.gpu") or profile.gpus or (asked if type(asked) is int else 0) or 1)
    ranks = Ranks(2, gpus)
    name = inputs.request.name or f"{run_name(inputs)}-probe"
    run_id = with_digest(name, ranks.name_limit)
    timeout = min(int(infra.get("deadlines.run", _TIMEOUT)), _LONGEST_TIMEOUT)
    exports, launcher = torchrun(inputs, gpus, "python3")
    lines = [*network_lines(inputs, ranks), exports, f'{launcher} "$@" || {{ echo "{_FAILED}"; exit 1; }}']
    files = {"launch.sh": script(supervised(lines)), "probe.py": piece("probe.py")}
    declared = action.execution.get("environment", {}) if action else {}
    env = {
        "TAO_PROBE_BACKEND": "gloo" if profile.name and not profile.gpus else "nccl",
        "TAO_PROBE_TIMEOUT": str(timeout),
        **{variable: value for variable, value in declared.items() if variable.startswith("NCCL_")},
        **launch_variables(infra, run_id),
    }
    image = action.image if action else None
    unit = ranks_unit(inputs, "probe", run_id, ranks, image, ["python3", f"{FILES_AT}/probe.py"], env, files)
    deadline = min(rendezvous_seconds(inputs) + _START_UP_SECONDS + timeout, 2**31 - 1)
    unit = unit._replace(settings={"activeDeadlineSeconds": deadline})
    at = infra.span("resources.training.worker.gpu" if infra.get("resources.training.worker.gpu") else "profile")
    return Plan(inputs, name, run_id, inputs.recipe, (unit,), {"network_arch": "nccl", "action": "probe"}, (at, at))
