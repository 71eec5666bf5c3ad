"""The NCCL probe: one all-reduce over two nodes, on a run's image and profile, under a timeout."""

from tao_compile.model.action import action_of
from tao_compile.model.inputs import Inputs
from tao_compile.model.nodes import GPUS
from tao_compile.names import with_digest
from tao_compile.plan import Plan
from tao_compile.source.files import Sources
from tao_compile.workloads.common import launch_variables, run_name
from tao_compile.workloads.ranks import RENDEZVOUS_SECONDS, Ranks, before_launch, ranks_unit, torchrun
from tao_compile.workloads.scripts import FILES_AT, piece, script

_TIMEOUT = 300
_HUNG = "NCCL_PROBE_BAD no result within {} s; try NCCL_P2P_DISABLE=1, NCCL_SOCKET_IFNAME or NCCL_IB_DISABLE=1"


def lower_probe(sources: Sources, inputs: Inputs) -> Plan:
    infra, profile = inputs.infra, inputs.profile
    action = action_of(sources, inputs.recipe) if inputs.workload == "tao" else None
    asked = action.gpus if action else inputs.recipe.get(GPUS)
    gpus = int(infra.get("resources.training.worker.gpu") or profile.gpus or (asked if type(asked) is int else 0) or 1)
    ranks = Ranks(2, gpus)
    name = inputs.request.name or f"{run_name(inputs)}-probe"
    run_id = with_digest(name, ranks.name_limit)
    timeout = int(infra.get("deadlines.run", _TIMEOUT))
    pieces, lines = before_launch(inputs, ranks)
    exports, launcher = torchrun(gpus)
    lines += [
        exports,
        "began=$(date +%s)",
        f'supervise timeout -k 10 {timeout} {launcher} "$@"',
        f'if [ "$status" != 0 ] && [ $(($(date +%s) - began)) -ge {timeout} ]; then echo "{_HUNG.format(timeout)}"; fi',
        'exit "$status"',
    ]
    files = {"launch.sh": script([*pieces, "supervise.sh"], lines), "probe.py": piece("probe.py")}
    backend = "gloo" if profile.name and not profile.gpus else "nccl"
    env = {"TAO_PROBE_BACKEND": backend} | launch_variables(infra, run_id)
    image = action.image if action else None
    unit = ranks_unit(inputs, "probe", run_id, ranks, image, ["python3", f"{FILES_AT}/probe.py"], env, files)
    deadline = min(infra.get("deadlines.start", RENDEZVOUS_SECONDS) + timeout, 2**31 - 1)
    unit = unit._replace(settings={"activeDeadlineSeconds": deadline})
    at = infra.span("resources.training.worker.gpu" if infra.get("resources.training.worker.gpu") else "profile")
    return Plan(inputs, name, run_id, inputs.recipe, (unit,), {"network_arch": "nccl", "action": "probe"}, (at, at))
