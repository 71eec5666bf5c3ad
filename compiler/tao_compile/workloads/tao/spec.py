"""The spec that the pod gets: counts and placeholders filled in."""

import json
import re
from collections.abc import Mapping
from typing import Any

from tao_compile.diagnostics import refuse
from tao_compile.model.action import Action
from tao_compile.source.config import Config
from tao_compile.source.dump import to_yaml
from tao_compile.source.interpolate import Resolver
from tao_compile.values import ABSENT, Key, dig, dotted, key_path, leaves, put, slot
from tao_compile.workloads.common import filled

# Where TAO's launcher reads an action's GPUs. Other actions use GPU 0.
COUNTED_IN = {
    "train": "train",
    "distill": "train",
    "retrain": "train",
    "evaluate": "evaluate",
    "inference": "inference",
}
_STANDARD_COMMAND = re.compile(r"\S+ \S+ -e \{config_path\}|.*nvidia_tao_pytorch")
_LONGEST_LIST = 1000


def with_value(spec: Config, key: Key, value: Any) -> Config:
    """Like `put`, but an index one past a list's end, as in `sources[0].dir`, makes the item."""
    path = key_path(key)

    def grown(node: Any, depth: int) -> Any:
        if depth == len(path):
            return value
        part = path[depth]
        if str(part).isdecimal() and type(node) is not dict:
            items = list(node) if type(node) is list else []
            if len(str(part)) > 9 or int(part) > _LONGEST_LIST:
                raise refuse(
                    "input-limit", spec.span(path), f"the index in `{dotted(path)}` is too large", "Count from 0."
                )
            items += [{}] * (int(part) + 1 - len(items))
            return put(items, (part,), grown(items[int(part)], depth + 1))
        return put(node if type(node) is dict else {}, (part,), grown(dig(node, (part,)), depth + 1))

    return spec.with_data(grown(spec.data, 0)) if path else spec


def as_tao_reads(spec: Config, key: str) -> Any:
    """A key's value with its interpolations resolved, or as written if only the pod can do that."""
    written = spec.get(key)
    if type(written) is not str or "${" not in written:
        return written
    resolver = Resolver(spec, None)
    value = resolver.value(key)
    return value if type(value) is str and not resolver.problems else written


def _may_add(action: Action, section: str, key: str) -> bool:
    """Launchers other than TAO's PyTorch one may refuse a key that they do not know."""
    if action.skill and action.skill.spec_schema:
        return dig(action.skill.spec_schema, ("properties", section, "properties", key)) is not None
    if action.skill:
        return bool(_STANDARD_COMMAND.match(action.skill.action.data["command"]))
    if action.gpu_spec_key:
        return action.gpu_spec_key.endswith("num_gpus")
    return action.form == "spec" or bool(_STANDARD_COMMAND.match(action.command))


def with_counts(spec: Config, action: Action) -> Config:
    """TAO uses one GPU, whatever the pod holds, unless the spec says otherwise."""
    if not action.gpus:
        return spec
    counts = {"num_gpus": action.gpus, "gpu_ids": list(range(action.gpus)), "num_nodes": action.nodes}
    own = COUNTED_IN.get(action.subtask)
    for section in dict.fromkeys(("train", own or action.subtask)):
        for key, value in counts.items():
            needed = section == own and (key != "num_nodes" or section == "train" or action.nodes > 1)
            if slot(spec.data.get(section), key) is not ABSENT or (needed and _may_add(action, section, key)):
                spec = with_value(spec, (section, key), value)
    for named, count in ((action.gpu_spec_key, action.gpus), (action.node_spec_key, action.nodes)):
        # A skill names one key for all its actions.
        if named and (not action.skill or own == "train" or spec.get(named) is not None):
            spec = with_value(spec, named, count)
    return spec


def with_placeholders(spec: Config, values: Mapping[str, str]) -> Config:
    data = spec.data
    for path, value in leaves(spec.data):
        if type(value) is str and "{" in value:
            data = put(data, path, filled(value, values))
    return spec.with_data(data)


def spec_text(spec: Config, action: Action) -> str:
    if action.config_format == "yaml":
        return to_yaml(spec.data)
    text = json.dumps(spec.data, indent=2, ensure_ascii=False) + "\n"
    if action.config_format == "json":
        return text
    for path, value in leaves(spec.data):
        # In one of TAO's own templates, a null key is one that is not set.
        if value is None and (action.form != "spec" or type(dig(spec.data, path[:-1])) is list):
            raise refuse(
                "invalid-value", spec.span(path), f"`{dotted(path)}` is null, which TOML cannot hold", "Remove it."
            )
    import tomli_w

    # Through JSON, so that every key is text.
    return tomli_w.dumps(json.loads(text, object_hook=lambda table: {k: v for k, v in table.items() if v is not None}))
