"""A spec against its model's skill. The schemas have type names of their own, and disagree with their own templates."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from tao_compile.diagnostics import Severity
from tao_compile.diagnostics.hints import choose, misspelling_of, nearest
from tao_compile.model.nodes import Unknown
from tao_compile.model.skill import Skill
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.recipe.tao.spec import is_other_split, is_read
from tao_compile.values import ABSENT, MISSING, Json, KeyPath, dig, dotted, key_path

_KINDS = {
    "a whole number": ("int", "integer", "ordered_int"),
    "a number": ("float", "number"),
    "true or false": ("bool", "boolean"),
    "text": ("string", "categorical"),
    "a list": ("list", "array", "list_1_backbone", "list_2", "list_3", "subset_list", "optional_list"),
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names}
_BOOLEANS = ("true", "false", "yes", "no", "y", "n", "on", "off")


class _Entry(NamedTuple):
    path: KeyPath
    value: Any
    schema: Json | None  # None for a key that the schema lacks
    siblings: Json


def _is_blank(value: Any) -> bool:
    """Templates leave a value to the user as null, `???`, `<name>` or nothing."""
    return value in (None, "", MISSING, [], {}) or (type(value) is str and value[0] + value[-1] == "<>")


def _skill(plan: Plan) -> Skill:
    if not plan.action or not plan.action.skill:
        raise Unknown("tao.skill")
    return plan.action.skill


def _properties(schema: Any) -> Json:
    listed = dig(schema, "properties")
    return {key: one for key, one in listed.items() if type(one) is dict} if type(listed) is dict else {}


def _walk(section: Json, schema: Any, path: KeyPath = ()) -> Iterator[_Entry]:
    listed = dig(schema, "properties")
    if type(listed) is not dict or not listed:  # a free-form map
        return
    for key, value in section.items():
        own = listed.get(key)
        yield _Entry((*path, key), value, own if type(own) is dict else None, listed)
        if type(value) is dict:
            yield from _walk(value, own, (*path, key))


def _entries(plan: Plan) -> Iterator[_Entry]:
    schema = _skill(plan).spec_schema
    assert plan.action
    return _walk(plan.action.spec.data, schema)


def _is_shipped(plan: Plan, entry: _Entry, *, any_value: bool = False) -> bool:
    """Whether one of the skill's own templates has this, or wrote it."""
    skill = _skill(plan)
    folder, name = os.path.split(plan.recipe.span(entry.path).file)
    if name.startswith("spec_template") and folder == os.path.dirname(skill.info.origin.file):
        return True
    values = [dig(template, entry.path, ABSENT) for template in (*skill.templates, dig(skill.spec_schema, "default"))]
    values.append(dig(entry.schema, "default", ABSENT))
    return any(value is not ABSENT and (any_value or value == entry.value) for value in values)


def _homes(schema: Any, key: object, path: KeyPath = ()) -> Iterator[KeyPath]:
    for name, own in _properties(schema).items():
        yield from [(*path, name)] if name == key else _homes(own, key, (*path, name))


def skill_key(plan: Plan) -> Findings:
    """TAO refuses a key that its model does not have. With `tao.skill`, keys are looked up in the model's schema.

    A key that is close to a known one, or belongs in another section, is an error. Any other is a warning, since the
    schemas are not complete. A key of the skill's own templates is always accepted.
    """
    skill = _skill(plan)
    for entry in _entries(plan):
        *section, key = entry.path
        is_other_action = not section and (key in skill.info.data["actions"] or key == "gen_trt_engine")
        if entry.schema or is_other_action or "." in str(key) or _is_shipped(plan, entry, any_value=True):
            continue
        names = [name for name, own in entry.siblings.items() if type(own) is dict]
        meant, homes = misspelling_of(key, names), list(_homes(skill.spec_schema, key))
        if meant:
            fix = f"Did you mean `{meant}`?"
        elif homes:
            fix = f"Move it to {' or '.join(f'`{dotted(home)}`' for home in homes[:3])}."
        else:
            fix = (
                f"Did you mean `{close}`?" if (close := nearest(key, names)) else "Remove it, unless your image has it."
            )
        message = f"`{skill.info.data['network_arch']}` has no key `{dotted(entry.path)}`"
        severity: Severity = "error" if meant or len(homes) == 1 else "warning"
        yield Finding(message, fix, (plan.recipe.span(entry.path, of_key=True),), severity)


def _converts(value: Any, kind: str) -> bool:
    """As OmegaConf converts a value for a typed field."""
    if kind in ("a list", "a map") or isinstance(value, dict | list):
        return type(value) is {"a list": list, "a map": dict}.get(kind)
    if kind == "true or false":
        return isinstance(value, int) or str(value).lower() in _BOOLEANS or str(value).isdecimal()
    try:
        return kind == "text" or (
            type(value) is not bool and (int if kind == "a whole number" else float)(str(value)) is not None
        )
    except ValueError:
        return False


def _is_literal(value: Any) -> bool:
    return value is not None and not (
        type(value) is str and (_is_blank(value) or "{" in value or value.startswith("s3://"))
    )


def skill_type(plan: Plan) -> Findings:
    """TAO refuses a value that it cannot convert to its key's type. With `tao.skill`, the schema gives the types.

    A value that the skill's own templates hold is always accepted.
    """
    for entry in _entries(plan):
        if entry.schema and _is_literal(entry.value):
            kind = "a map" if "properties" in entry.schema else _KIND_OF.get(str(entry.schema.get("type")))
            if kind and not _converts(entry.value, kind) and not _is_shipped(plan, entry):
                default = entry.schema.get("default")
                example = f", such as its default, {default}" if type(default) in (int, float) else ""
                message = f"`{dotted(entry.path)}` must be {kind}"
                yield Finding(message, f"Write {kind}{example}.", (plan.recipe.span(entry.path),))


def skill_choice(plan: Plan) -> Findings:
    """With `tao.skill`, a value should be one of those that the model's schema lists for its key.

    This is a warning, since some lists are not complete.
    """
    for entry in _entries(plan):
        listed = entry.schema and entry.schema.get("enum")
        if type(listed) is list and type(entry.value) is str and _is_literal(entry.value):
            choices = {str(choice).lower() for choice in listed}
            # A list that lacks its own default is known to be wrong.
            is_sound = str(dig(entry.schema, "default", listed and listed[0])).lower() in choices
            if is_sound and entry.value.lower() not in choices and not _is_shipped(plan, entry):
                message = f"`{dotted(entry.path)}` is none of the values that the model's schema lists"
                yield Finding(message, choose(entry.value, listed), (plan.recipe.span(entry.path),), "warning")


def _is_other_task(plan: Plan, path: KeyPath) -> bool:
    """A model with several tasks has a dataset section for each, and `task` picks one."""
    task = plan.recipe.get("task")
    has_sections = type(task) is str and type(plan.recipe.get(("dataset", task))) is dict
    return has_sections and len(path) > 2 and path[0] == "dataset" and path[1] != task


def skill_input_missing(plan: Plan) -> Findings:
    """With `tao.skill`, every input that the skill does not mark as optional must have a value.

    It is only a warning for a data split that the action does not usually read, such as test data in training.
    """
    skill, action = _skill(plan), plan.action
    if not action or "{config_path}" not in action.command:  # the inputs are not keys of the spec
        return
    declared = {tuple(map(str, entry.key)) for entry in action.inputs}
    for key, entry in skill.action.get("inputs", {}).items():
        path = key_path(str(key))
        if not path or dig(entry, "optional") or path in declared or _is_other_task(plan, path):
            continue
        held = [
            value
            for depth in range(len(path) + 1)
            if (value := dig(plan.recipe.data, path[:depth], ABSENT)) is not ABSENT
        ]
        last, depth = held[-1], len(held) - 1
        if depth == len(path) and not _is_blank(last):
            continue
        # Other rules report a `???` and a misspelling, and TAO resolves an interpolation.
        is_misspelt = depth < len(path) and type(last) is dict and misspelling_of(path[depth], last)
        if not (is_misspelt or (last == MISSING and is_read(plan, action.name, path)) or "${" in str(last)[:2]):
            needs = skill.action.span(("inputs", key), of_key=True).saying("the skill requires it")
            fix = "Give it a path on a mounted volume, or an `s3://` URI."
            yield Finding(
                f"`{action.name}` needs the input `{key}`",
                fix,
                (plan.recipe.span(path), needs),
                "warning" if is_other_split(action.name, path) else "error",
            )


RULES = (skill_key, skill_type, skill_choice, skill_input_missing)
