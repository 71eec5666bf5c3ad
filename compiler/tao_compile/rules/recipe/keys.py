"""Slips in how a file inherits from its parents, which no framework reports."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from tao_compile.diagnostics.hints import misspelling_of
from tao_compile.model.schema import schema
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.source.config import Config, Layer
from tao_compile.values import ABSENT, MISSING, Json, KeyPath, dig, dotted, leaves

_NAMED_LISTS = {"env", "volumes", "volumeMounts", "containers", "initContainers", "resourceClaims"}
_misspelling_of = lru_cache(maxsize=4096)(misspelling_of)


def _redefined(own: Json, parents: list[Json], path: KeyPath = ()) -> Iterator[tuple[KeyPath, Json, list[Json]]]:
    """Each of a layer's maps that earlier layers have too, with theirs."""
    yield path, own, parents
    for key, value in own.items():
        if type(value) is dict and (theirs := [parent[key] for parent in parents if type(parent.get(key)) is dict]):
            yield from _redefined(value, theirs, (*path, key))


def _inherited(config: Config) -> Iterator[tuple[Layer, KeyPath, Json, list[Json]]]:
    layers = [layer for layer in config.layers if type(layer.data) is dict and not layer.below]
    for index, layer in enumerate(layers[1:], 1):
        for section in _redefined(layer.data, [earlier.data for earlier in layers[:index]]):
            yield layer, *section


@cache
def _real_keys() -> set[object]:
    return {part for path, _ in leaves(schema("nemo-rl").document) for part in path}


def misspelt_key(plan: Plan) -> Findings:
    """A new key within two edits of an inherited one is most likely meant to replace it, and does not.

    The run would train with the parent's value. Short keys must be within one edit. With `tao.skill`, the model's
    schema decides instead.
    """
    if plan.action and plan.action.skill and plan.action.skill.spec_schema:
        return
    recipe = plan.recipe
    for layer, path, own, parents in _inherited(recipe):
        if not (new := own.keys() - set().union(*parents)):
            continue
        # A file that has both spellings means both.
        others = tuple(key for parent in parents for key in parent if key not in own)
        for key in own:
            meant = key in new and _misspelling_of(key, others)
            if (
                meant
                and key not in _real_keys()
                and ABSENT not in (dig(recipe.data, (*path, one), ABSENT) for one in (key, meant))
            ):
                there = recipe.span((*path, meant), of_key=True).saying("this value stays")
                message = f"`{dotted((*path, key))}` is a new key, very like the inherited `{meant}`"
                yield Finding(
                    message, f"Did you mean `{meant}`?", (layer.span(own, key, of_key=True), there), "warning"
                )


def number_replaced(plan: Plan) -> Findings:
    """An argument, `set`, `matrix` or an overlay puts text where the recipe has a number, as `1,000` or `5k` would.

    The run fails when it first computes with it. A few keys do take both, so this is a warning.
    """
    recipe = plan.inputs.recipe
    for path in recipe.edited():
        if type(value := recipe.get(path)) is str and "${" not in value and value != MISSING:
            for at, old in recipe.history(path)[-2:-1]:
                if type(old) in (int, float):
                    places = (recipe.span(path), at.saying("a number"))
                    yield Finding(
                        f"`{dotted(path)}` was a number, and is now text", "Write a number.", places, "warning"
                    )


def _unset(section: Json, path: KeyPath) -> Iterator[KeyPath]:
    if section.get("enabled") is not False:
        for key, value in section.items():
            if type(value) is dict:
                yield from _unset(value, (*path, key))
            elif value == MISSING:
                yield (*path, key)


def value_unset(plan: Plan) -> Findings:
    """NeMo-RL loads a `???` that nothing has replaced as that very text, and fails only where it is used.

    One in a section with `enabled: false` does no harm.

    Source: NeMo-RL, `utils/config.py`.
    """
    for path in _unset(plan.recipe.data, ()) if plan.entrypoint and not plan.entrypoint.opaque else ():
        fix = f"Give it a value in the recipe, or pass `{dotted(path)}=VALUE`."
        yield Finding(f"`{dotted(path)}` is still `???`", fix, (plan.recipe.span(path),))


def _names(items: Any) -> list[str]:
    return [item["name"] for item in items if type(dig(item, "name")) is str] if type(items) is list else []


def _lost(old: Any, new: Any, field: object) -> Iterator[tuple[object, str]]:
    """The named entries that replacing `old` loses, at any depth, each with the name of its list."""
    if type(old) is dict and type(new) is dict:
        for key in (key for key in old if key in new):
            yield from _lost(old[key], new[key], key)
    elif type(old) is list and type(new) is list and new:  # an empty list is meant to clear
        if field in _NAMED_LISTS:
            yield from ((field, name) for name in _names(old) if name not in _names(new))
        if len(old) == len(new) == 1:
            yield from _lost(old[0], new[0], field)


def list_replaced(plan: Plan) -> Findings:
    """A list in an infra file or overlay replaces the inherited list whole, so variables or mounts can go unnoticed.

    `launch.env` is a map, and merges. An empty list is taken as meant.
    """
    for layer, path, own, parents in _inherited(plan.infra):
        for key, value in own.items():
            if type(value) is not list or type(plan.infra.get((*path, key))) is not list:
                continue
            old = next((parent[key] for parent in reversed(parents) if key in parent), None)
            if lost := [f"`{name}` from `{field}`" for field, name in _lost(old, value, key)]:
                said = ", ".join(lost[:4]) + (f" and {len(lost) - 4} more" if len(lost) > 4 else "")
                inherited = plan.infra.history((*path, key))
                there = [span.saying("replaced") for span, held in inherited if held is old]
                fix = "Repeat the entries that should stay: lists do not merge."
                yield Finding(
                    f"this list replaces the inherited one, and drops {said}",
                    fix,
                    (layer.span(own, key), *there),
                    "warning",
                )
