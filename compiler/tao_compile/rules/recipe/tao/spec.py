"""What TAO checks in a spec only once the pod has its GPUs."""

from tao_compile.diagnostics.hints import misspelling_of
from tao_compile.model.action import Action
from tao_compile.model.nodes import whole
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.values import MISSING, KeyPath, dig, dotted, leaves

TRAINS = ("train", "distill", "retrain")
_DATASETS = {"train": ("train", "val"), "evaluate": ("test",), "inference": ("infer",)}
_ACTIONS = "convert dataset_convert distill evaluate export gen_trt_engine inference prune quantize retrain train"
_NETWORKS = (
    "action_recognition bevfusion centerpose classification_pyt clip codetr deformable_detr depth_net dino dinov3 "
    "grounding_dino mae mal mask2former mask_grounding_dino ml_recog nvdinov2 ocdnet ocrnet oneformer "
    "optical_inspection pointpillars pose_classification re_identification rtdetr segformer sparse4d video_clip "
    "visual_changenet"
)
_DINO_DEFAULTS = {"model.num_select": 300, "model.num_queries": 300, "dataset.num_classes": 91}


def launched_network(action: Action) -> str | None:
    """The network, if the command is `<network> <action> -e <spec>`, which is TAO's own launcher."""
    words = action.command.split()
    return words[0] if words[1:4] == [action.name, "-e", "{config_path}"] else None


def _is_split(path: KeyPath) -> bool:
    return path[0] == "dataset" and len(path) > 1 and str(path[1]).startswith(("train", "val", "test", "infer"))


def is_other_split(action: str, path: KeyPath) -> bool:
    return _is_split(path) and not str(path[1]).startswith(_DATASETS.get("train" if action in TRAINS else action, ()))


def is_read(plan: Plan, action: str, path: KeyPath) -> bool:
    """Whether the action reads this key of the spec."""
    if "calibration" in path:  # only INT8 engines calibrate
        return (
            path[0] == action
            and str(dig(plan.recipe.data, (*path[: path.index("calibration")], "data_type"))).lower() == "int8"
        )
    if _is_split(path):
        return not is_other_split(action, path)
    return path[0] == action or (action in TRAINS and path[0] in ("train", "model", "dataset"))


def misspelt_command(plan: Plan) -> Findings:
    """`tao.model` and `tao.action` make the command, so a slip in either fails once the pods have their GPUs.

    An image may have more models and actions than are known here. Only a name that is very like a known one draws
    this warning.
    """
    if not (action := plan.action) or action.form != "spec" or action.skill or "command" in action.settings.data:
        return
    for key, name, known in (("model", action.network, _NETWORKS.split()), ("action", action.name, _ACTIONS.split())):
        if name not in known and (meant := misspelling_of(name, known)):
            message = f"`{name}` is very like TAO's {key} `{meant}`"
            yield Finding(message, f"Did you mean `{meant}`?", (action.settings.span(key),), "warning")


def value_needed(plan: Plan) -> Findings:
    """A `???` that the chosen TAO action reads stops it at start. Those of other actions do no harm."""
    if not plan.action:
        return
    for path, value in leaves(plan.recipe.data):
        if value == MISSING and is_read(plan, plan.action.name, path):
            message = f"`{dotted(path)}` is still `???`, and `{plan.action.name}` needs it"
            yield Finding(message, "Give it a value.", (plan.recipe.span(path),))


def interval_exceeds_epochs(plan: Plan) -> Findings:
    """TAO refuses to train if it would never validate, or never save a checkpoint.

    Source: tao-pytorch, `core/initialize_experiments.py`.
    """
    if not plan.action or plan.action.name not in TRAINS:
        return
    epochs = whole(plan.recipe, "train.num_epochs")
    in_epochs = plan.recipe.get("train.checkpoint_interval_unit", "epoch") == "epoch"
    for key in ("train.validation_interval", *(["train.checkpoint_interval"] if in_epochs else [])):
        interval = plan.recipe.get(key)
        if type(interval) is int and interval > epochs:
            message = f"`{key}` is {interval}, but training ends after {epochs} epochs"
            yield Finding(message, f"Set it to {epochs} or less.", plan.recipe.places(key, "train.num_epochs"))


def resume_checkpoint_suffix(plan: Plan) -> Findings:
    """TAO resumes only from a `.pth` or `.tlt` file.

    Source: tao-pytorch, `core/initialize_experiments.py`.
    """
    key = "train.resume_training_checkpoint_path"
    if plan.action and plan.action.name in TRAINS and launched_network(plan.action):
        path = plan.recipe.get(key)
        is_given = type(path) is str and path not in ("", MISSING) and not path.endswith(("}", ">"))
        if is_given and not path.endswith((".pth", ".tlt")):
            declared = [entry.at for entry in plan.action.inputs if dotted(entry.key) == key]
            fix = "Name the checkpoint file. To carry on in an earlier run's folder, use `resume` and leave this unset."
            message = "the checkpoint to resume from is not a `.pth` or `.tlt` file"
            yield Finding(message, fix, (*declared[:1],) or (plan.recipe.span(key),))


def _is_dino(plan: Plan) -> bool:
    return bool(plan.action and plan.action.network == "dino" and plan.action.name in (*TRAINS, *_DATASETS, "export"))


def dino_selection(plan: Plan) -> Findings:
    """DINO keeps the best `num_select` of `num_queries` x `num_classes` scores, so it must be less than that product.

    Their defaults are 300, 300 and 91.

    Source: TAO skill bank, `tao-train-dino/references/dino-actions-errors.md`.
    """
    if _is_dino(plan):
        kept, queries, classes = (whole(plan.recipe, key, default) for key, default in _DINO_DEFAULTS.items())
        if kept >= (scores := queries * classes):
            message = f"`num_select` {kept} is not less than {queries} queries x {classes} classes = {scores}"
            fix = f"Set `model.num_select` below {scores}, or `model.num_queries` to {kept // classes + 1} or more."
            yield Finding(message, fix, plan.recipe.places(*_DINO_DEFAULTS))


def dino_feature_levels(plan: Plan) -> Findings:
    """DINO needs one entry in `return_interm_indices` for each of `num_feature_levels`. Both default to four.

    Source: TAO skill bank, `tao-train-dino/references/dino-actions-errors.md`.
    """
    keys = "model.num_feature_levels", "model.return_interm_indices"
    if _is_dino(plan) and type(indices := plan.recipe.get(keys[1], [1, 2, 3, 4])) is list:
        levels = whole(plan.recipe, keys[0], 4)
        if len(indices) != levels:
            message = f"`num_feature_levels` is {levels}, but `return_interm_indices` has {len(indices)} entries"
            fix = f"Set `{keys[0]}` to {len(indices)}, or list {levels} indices."
            yield Finding(message, fix, plan.recipe.places(*keys))


RULES = (
    misspelt_command,
    value_needed,
    interval_exceeds_epochs,
    resume_checkpoint_suffix,
    dino_selection,
    dino_feature_levels,
)
