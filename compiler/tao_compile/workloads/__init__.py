"""Inputs -> Plan, one module or package for each kind of workload."""

from tao_compile.diagnostics import refuse
from tao_compile.model.inputs import Inputs
from tao_compile.plan import Plan
from tao_compile.source.files import Sources


def lower(sources: Sources, inputs: Inputs) -> Plan:
    # Imported on demand: a run pays only for its own workload.
    if inputs.request.kind == "dev":
        from tao_compile.workloads.dev import lower_dev

        return lower_dev(inputs)
    if inputs.request.kind == "probe":
        from tao_compile.workloads.probe import lower_probe

        return lower_probe(sources, inputs)
    if inputs.workload == "tao":
        from tao_compile.workloads.tao import lower_tao

        return lower_tao(sources, inputs)
    if "cluster" not in inputs.recipe.data and not (inputs.recipe.data and inputs.infra.get("launch.entrypoint")):
        message = "the recipe is empty" if not inputs.recipe.data else "this is neither a NeMo-RL nor a TAO recipe"
        fix = "A NeMo-RL recipe has a `cluster:` section. For a TAO spec, add `tao: {model: dino, action: train}`."
        raise refuse("unknown-recipe", inputs.recipe.origin, message, fix)
    from tao_compile.workloads.nemo_rl import lower_nemo_rl

    return lower_nemo_rl(inputs)
