"""The nodes and GPUs that a TAO run asks for, against what it will use."""

from collections.abc import Iterator

from tao_compile.diagnostics import Span
from tao_compile.model.action import Action
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.recipe.tao.spec import TRAINS, launched_network

_ONE_NODE = {
    "action_recognition",
    "centerpose",
    "ml_recog",
    "ocdnet",
    "ocrnet",
    "optical_inspection",
    "pose_classification",
    "re_identification",
}
_ONE_GPU = {"export", "prune", "quantize", "convert", "dataset_convert", "gen_trt_engine"}


def _named(action: Action, key: str) -> str:
    return f"tao.{key}" if action.form == "spec" else key


def network_is_single_node(plan: Plan) -> Findings:
    """Some networks never tell their trainer how many nodes there are, and so cannot train on several.

    They are `action_recognition`, `centerpose`, `ml_recog`, `ocdnet`, `ocrnet`, `optical_inspection`,
    `pose_classification` and `re_identification`.

    Source: tao-pytorch 7.0.1, each network's `scripts/train.py`.
    """
    action = plan.action
    if action and action.nodes > 1 and action.name in TRAINS and (network := launched_network(action)) in _ONE_NODE:
        message = f"`{network}` trains on one node only, and this run has {action.nodes}"
        yield Finding(message, f"Set `{_named(action, action.nodes_key)}` to 1.", plan.shape[:1])


def action_uses_one_gpu(plan: Plan) -> Findings:
    """TAO's launcher runs actions such as `export`, `prune` and `quantize` on GPU 0, whatever the pods hold.

    Source: tao-pytorch, `core/entrypoint.py`.
    """
    action = plan.action
    if action and action.name in _ONE_GPU and action.nodes * action.gpus > 1 and launched_network(action):
        total = f"{action.nodes} x {action.gpus} = {action.nodes * action.gpus}"
        keys = [key for key, count in ((action.gpus_key, action.gpus), (action.nodes_key, action.nodes)) if count > 1]
        fix = f"Set {' and '.join(f'`{_named(action, key)}`' for key in keys)} to 1."
        message = f"`{action.name}` uses one GPU, and this run holds {total}"
        yield Finding(message, fix, action.settings.places(*keys), "warning")


def _section(action: Action) -> str:
    return "train" if action.name in TRAINS else action.name


def _spec_counts(action: Action) -> Iterator[tuple[str, str, int, Span]]:
    """The GPUs and nodes that the spec asks for as written, each with the setting that overwrites it."""
    section = _section(action)
    spec, named = action.spec, action.gpu_spec_key or ""
    gpus = named if action.form != "spec" and named.endswith("num_gpus") else f"{section}.num_gpus"
    ids = f"{gpus.removesuffix('num_gpus')}gpu_ids"
    # Where the count and the list differ, TAO takes the larger.
    asked = {gpus: spec.get(gpus), ids: len(listed) if type(listed := spec.get(ids)) is list else None}
    nodes = {f"{section}.num_nodes": spec.get(f"{section}.num_nodes")}
    for setting, noun, counts in ((action.gpus_key, "GPUs", asked), (action.nodes_key, "nodes", nodes)):
        if usable := {key: count for key, count in counts.items() if type(count) is int and count > 0}:
            key = max(usable, key=usable.__getitem__)
            yield setting, noun, usable[key], spec.span(key).saying(f"the spec asks for {usable[key]}")


def bundle_counts_conflict(plan: Plan) -> Findings:
    """A spec-bundle gives its GPUs and nodes twice, in `compute_shape` and in the spec, and they must agree.

    The pod's spec gets the counts of `compute_shape`. A 1 in the spec is TAO's default, and draws only a warning.

    Source: tao-pytorch, `core/entrypoint.py`.
    """
    if not (action := plan.action) or action.form == "spec" or not action.gpus:
        return
    for setting, noun, count, at in _spec_counts(action):
        if count != (shape := action.settings.get(setting)):
            message = f"`{setting}` is {shape}, but the spec's count of {noun} is {count}"
            fix = f"Remove the count from the spec, or set `{setting}` to {count}."
            yield Finding(message, fix, (at, *action.settings.places(setting)), "error" if count > 1 else "warning")


def spec_count_overwritten(plan: Plan) -> Findings:
    """`tao.gpus` and `tao.nodes` size the pods and overwrite the spec's counts, even at their default of 1."""
    if not (action := plan.action) or action.form != "spec":
        return
    for setting, noun, count, at in _spec_counts(action):
        if count > 1 and setting not in action.settings.data:
            message = f"the spec asks for {count} {noun}, but gets 1, since `tao.{setting}` is not set"
            places = (at, action.settings.origin.saying(f"no `{setting}` here"))
            yield Finding(message, f"Add `{setting}: {count}` to the `tao` block.", places, "warning")
    section = _section(action)
    for setting, key, count in (("gpus", "num_gpus", action.gpus), ("nodes", "num_nodes", action.nodes)):
        value = action.spec.get((section, key))
        is_edited = any(layer.edit and layer.find((section, key))[0] == 2 for layer in action.spec.layers)
        if is_edited and value != count and setting in action.settings.data:
            both = (action.spec.span((section, key)), *action.settings.places(setting))
            message = f"this has no effect, since `tao.{setting}` overwrites it with {count}"
            yield Finding(message, f"Set `tao.{setting}` instead.", both, "warning")


def processes_per_node(plan: Plan) -> Findings:
    """`torchrun` gives each process the GPU of its local rank. More than the GPUs crash; fewer leave GPUs idle."""
    key = "execution.distributed.processes_per_node"
    action = plan.action
    if not action or not action.gpus or action.settings.get("execution.distributed.launcher") != "torchrun":
        return
    if (processes := action.settings.get(key)) != action.gpus:
        message = f"`torchrun` starts {processes} processes in each pod, which has {action.gpus} GPUs"
        fix = f"Set `processes_per_node` to {action.gpus}, or `{_named(action, action.gpus_key)}` to {processes}."
        places = action.settings.places(key, action.gpus_key)
        yield Finding(message, fix, places, "error" if processes > action.gpus else "warning")


RULES = (
    network_is_single_node,
    action_uses_one_gpu,
    bundle_counts_conflict,
    spec_count_overwritten,
    processes_per_node,
)
