"""`fit: true` for TAO: the same GPUs in all, on the profile's nodes."""

from tao_compile.diagnostics import Diagnostic, refuse
from tao_compile.model.action import Action
from tao_compile.model.inputs import Inputs
from tao_compile.workloads.common import fit_notice

_PROCESSES = "execution.distributed.processes_per_node"


def fitted(inputs: Inputs, action: Action) -> tuple[Action, list[Diagnostic]]:
    total = action.nodes * action.gpus
    size = min(inputs.hardware.gpus, total)
    if not inputs.infra.get("fit") or size in (0, action.gpus):
        return action, []
    at, settings = inputs.infra.span("fit"), action.settings
    shape = settings.places(action.nodes_key, action.gpus_key)
    if action.request:
        message = "an action request runs on one node, so it cannot be reshaped"
        raise refuse("no-fit", at, message, f"Ask for at most {size} GPUs.", *shape)
    if total % size:
        name, fewer = inputs.profile.name, total // size * size
        message = f"no equivalent shape on {name}: {total} GPUs are not a whole number of {size}-GPU nodes"
        raise refuse("no-fit", at, message, f"Ask for {fewer} or {fewer + size} GPUs in all.", *shape)
    if settings.get(_PROCESSES) == action.gpus:
        settings = settings.with_value(_PROCESSES, size, at)
    return action._replace(nodes=total // size, gpus=size, settings=settings), [fit_notice(inputs)]
