"""What TAO checks in a spec only once the pod has its GPUs."""

from tao_compile.model.nodes import known
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.values import MISSING, KeyPath, dig, dotted, leaves

_TRAINS = ("train", "distill", "retrain")
_DATASETS = {"train": ("train", "val"), "evaluate": ("test",), "inference": ("infer",)}


def _needed(plan: Plan, action: str, path: KeyPath) -> bool:
    if "calibration" in path:  # only INT8 engines calibrate
        return (
            path[0] == action
            and str(dig(plan.recipe.data, (*path[: path.index("calibration")], "data_type"))).lower() == "int8"
        )
    splits = _DATASETS.get("train" if action in _TRAINS else action, ())
    if path[0] == "dataset" and len(path) > 1 and str(path[1]).startswith(("train", "val", "test", "infer")):
        return str(path[1]).startswith(splits)
    return path[0] == action or (action in _TRAINS and path[0] in ("train", "model", "dataset"))


def value_needed(plan: Plan) -> Findings:
    """A `???` that the chosen TAO action reads stops it at start. Those of other actions do no harm."""
    if not plan.action:
        return
    for path, value in leaves(plan.recipe.data):
        if value == MISSING and _needed(plan, plan.action.name, path):
            message = f"`{dotted(path)}` is still `???`, and `{plan.action.name}` needs it"
            yield Finding(message, "Give it a value.", (plan.recipe.span(path),))


def interval_exceeds_epochs(plan: Plan) -> Findings:
    """TAO refuses to train if it would never validate, or never save a checkpoint."""
    if not plan.action or plan.action.name not in _TRAINS:
        return
    epochs = known(plan.recipe, "train.num_epochs")
    in_epochs = plan.recipe.get("train.checkpoint_interval_unit", "epoch") == "epoch"
    for key in ("train.validation_interval", *(["train.checkpoint_interval"] if in_epochs else [])):
        interval = plan.recipe.get(key)
        if type(interval) is int and type(epochs) is int and interval > epochs:
            message = f"`{key}` is {interval}, but training ends after {epochs} epochs"
            yield Finding(message, f"Set it to {epochs} or less.", plan.recipe.places(key, "train.num_epochs"))


RULES = (value_needed, interval_exceeds_epochs)
