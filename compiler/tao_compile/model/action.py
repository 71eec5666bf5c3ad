"""One TAO action, whether it came as a spec with a `tao:` block, a spec-bundle or an action request."""

import os
import re
from typing import Literal, NamedTuple

from tao_compile.diagnostics import Span, refuse
from tao_compile.model.schema import schema
from tao_compile.model.skill import Skill, load_skill
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.values import KeyPath, key_path, leaves, without_nulls

_TAO_COMMAND = re.compile(r"\s*\S+ (\w+) -e \{config_path\}")
_STORAGE_SCHEMES = ("s3://", "gs://", "hf://", "ngc://", "lustre://")
# One spec often serves several actions, each with a section of its own.
_SECTIONS = {"train", "distill", "evaluate", "inference", "export", "prune", "quantize", "gen_trt_engine"}


class Input(NamedTuple):
    key: KeyPath
    uri: str
    at: Span
    optional: bool = False


class Action(NamedTuple):
    form: Literal["spec", "bundle", "request"]
    settings: Config  # the `tao:` block, or the bundle
    spec: Config  # as written; empty in args mode
    network: str
    name: str
    image: str | None
    command: str
    command_at: Span
    nodes: int
    gpus: int  # in each node
    nodes_key: str  # within `settings`
    gpus_key: str
    args: tuple[str, ...] | None  # None in config mode
    config_format: str
    inputs: tuple[Input, ...]
    outputs: dict[str, bool]  # spec keys, and whether each is a folder
    excludes: tuple[str, ...]
    gpu_spec_key: str | None
    node_spec_key: str | None = None
    skill: Skill | None = None
    request: Config | None = None

    @property
    def execution(self) -> Config:
        return self.settings.section("execution")

    @property
    def subtask(self) -> str:
        """What TAO's launcher is asked for: a skill's `segment_train` runs `train`."""
        return match[1] if (match := _TAO_COMMAND.match(self.command)) else self.name


def _declared_inputs(settings: Config, key: str) -> list[Input]:
    return [
        Input(
            key_path(entry["spec_key"]),
            entry["uri"],
            settings.span((key, index, "uri")),
            entry.get("optional", False),
        )
        for index, entry in enumerate(settings.get(key, ()))
    ]


def _inputs_in_spec(action: Action) -> list[Input]:
    """The storage URIs that a plain spec holds, but for its outputs and the sections of other actions."""
    trains = action.subtask in ("distill", "retrain", "quantize")
    others = _SECTIONS - {action.subtask, "train" if trains else ""} if action.subtask in _SECTIONS or trains else ()
    taken = {entry.key for entry in action.inputs} | set(map(key_path, action.outputs))
    return [
        Input(path, value, action.spec.span(path))
        for path, value in leaves(action.spec.data)
        if type(value) is str and value.startswith(_STORAGE_SCHEMES)
        if path[0] not in others and path[-1] != "results_dir" and tuple(map(str, path)) not in taken
    ]


def _from_bundle(bundle: Config, request: Config | None) -> Action:
    return Action(
        form="request" if request else "bundle",
        settings=bundle,
        spec=bundle.section("spec"),
        network=bundle.data["network_arch"],
        name=bundle.data["action"],
        image=bundle.data["image"],
        command=bundle.data["command"],
        command_at=bundle.span("command"),
        nodes=int(bundle.get("compute_shape.nodes")),
        gpus=int(bundle.get("compute_shape.gpus")),
        nodes_key="compute_shape.nodes",
        gpus_key="compute_shape.gpus",
        args=tuple(bundle.data["args"]) if bundle.data["mode"] == "args" else None,
        config_format=bundle.get("config_format", "yaml"),
        inputs=tuple(_declared_inputs(bundle, "declared_inputs")),
        outputs={entry["spec_key"]: entry["type"] == "folder" for entry in bundle.data["declared_outputs"]},
        excludes=tuple(bundle.get("upload_excludes", ())),
        gpu_spec_key=bundle.get("gpu_spec_key"),
        request=request,
    )


def file_named_at(sources: Sources, config: Config, key: str | KeyPath) -> str:
    """A path in a file is relative to that file; one in an argument, to where the command runs."""
    written_in = config.span(key).file
    return sources.beside("" if written_in.startswith("<") else written_in, config.get(key))


def _from_block(sources: Sources, recipe: Config) -> Action:
    block = recipe.section("tao")
    spec = recipe.with_data({key: value for key, value in recipe.data.items() if key != "tao"})
    name = block.get("action", "train")
    skill = None
    if "skill" in block.data:
        skill = load_skill(
            sources, file_named_at(sources, block, "skill"), block.span("skill"), name, block.span("action")
        )
    nothing = Config({}, (), block.origin)
    info, action = (skill.info, skill.action) if skill else (nothing, nothing)
    network = block.get("model") or info.get("network_arch")
    command = block.get("command") or action.get("command") or (network and f"{network} {name} -e {{config_path}}")
    if not command:
        raise refuse(
            "missing-key", block.origin, "`tao` needs the key `model`", "Add `model:`, `skill:` or `command:`."
        )
    outputs = {key: (entry or {}).get("type") != "file" for key, entry in action.get("outputs", {}).items()}
    declared = Action(
        form="spec",
        settings=block,
        spec=spec,
        network=network or os.path.basename(command.split()[0] if command.split() else "custom"),
        name=name,
        image=block.get("image") or action.get("container_image") or info.get("container_image"),
        command=command,
        command_at=action.span("command") if skill and "command" not in block.data else block.span("command"),
        nodes=int(block.get("nodes", 1)),
        gpus=int(block.get("gpus", 1)),
        nodes_key="nodes",
        gpus_key="gpus",
        args=None,
        config_format=block.get("config_format") or action.get("config_format", "yaml"),
        inputs=tuple(_declared_inputs(block, "inputs")),
        outputs=outputs or {"results_dir": True},
        excludes=tuple(block.get("upload_excludes") or action.get("upload_excludes", ())),
        gpu_spec_key=info.get("gpu_spec_key"),
        node_spec_key=info.get("node_spec_key"),
        skill=skill,
    )
    return declared._replace(inputs=(*declared.inputs, *_inputs_in_spec(declared)))


def action_of(sources: Sources, recipe: Config) -> Action:
    if "tao" in recipe.data and recipe.data.keys() & {"compute_shape", "spec_bundle"}:
        fix = "Set the bundle's own keys, such as `compute_shape.nodes` and `compute_shape.gpus`."
        raise refuse("invalid-value", recipe.span("tao"), "a spec-bundle takes no `tao` block", fix)
    if "tao" in recipe.data:
        recipe = recipe.with_data(recipe.data | {"tao": without_nulls(recipe.get("tao", {}))})
    schema("tao").require(recipe)
    if "tao" in recipe.data:
        return _from_block(sources, recipe)
    if "spec_bundle" in recipe.data:
        return _from_bundle(recipe.section("spec_bundle"), recipe)
    return _from_bundle(recipe, None)
