"""A NeMo-RL recipe twice over: as it is mounted, and as the pod sees it once the entrypoint has overridden it."""

import re
from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal
from tao_compile.model.inputs import Inputs
from tao_compile.model.schema import schema
from tao_compile.model.storage import storage_of
from tao_compile.names import slug
from tao_compile.plan import Entrypoint
from tao_compile.source.config import Config
from tao_compile.source.dump import recipe_yaml
from tao_compile.source.interpolate import Resolver, resolve_recipe
from tao_compile.source.overrides import apply_override
from tao_compile.values import MISSING, Deferred, dig, key_path, overlap
from tao_compile.workloads.common import fit_notice
from tao_compile.workloads.nemo_rl.fit import fitted_values

CHECKPOINTS, LOGS = "checkpointing.checkpoint_dir", "logger.log_dir"


class Prepared(NamedTuple):
    mounted: str
    effective: Config
    notes: list[Diagnostic]


def _effective(inputs: Inputs, recipe: Config, entrypoint: Entrypoint) -> tuple[Config, list[Diagnostic]]:
    problems: list[Diagnostic] = []
    for override in entrypoint.overrides:
        try:
            recipe = apply_override(recipe, override, edit=False)
        except Refusal as refusal:
            problems += refusal.diagnostics
    try:
        resolved = resolve_recipe(recipe, inputs.request.user)
        schema("nemo-rl").require(resolved)
    except Refusal as refusal:
        raise Refusal(*problems, *refusal.diagnostics) from None
    return resolved, problems


def _with_own_folders(inputs: Inputs, recipe: Config, entrypoint: Entrypoint, folder_id: str) -> Config:
    storage = storage_of(inputs.infra)
    places = (
        (CHECKPOINTS, storage.results_folder(folder_id), "checkpoints"),
        (LOGS, storage.logs_folder(folder_id), "logs"),
    )
    for key, folder, name in places:
        path = key_path(key)
        if type(recipe.data.get(path[0])) is not dict or any(overlap(path, late.path) for late in entrypoint.overrides):
            continue
        value = Resolver(recipe, inputs.request.user).value(key)
        if folder and (
            value in (None, MISSING) or (type(value) is str and not value.startswith("/") and "://" not in value)
        ):
            recipe = recipe.with_value(key, f"{folder.path}/{name}", recipe.span(key))
        elif inputs.request.swept and key == CHECKPOINTS and type(value) in (str, Deferred):
            # NeMo-RL resumes from whatever it finds, so the points of a sweep must not share a folder.
            own = f"{dig(recipe.data, key).rstrip('/')}/{slug(inputs.request.name or '')}"
            recipe = recipe.with_value(key, own, recipe.span(key))
    return recipe


def prepare(inputs: Inputs, entrypoint: Entrypoint, folder_id: str) -> Prepared:
    recipe, notes = inputs.recipe, []
    if inputs.infra.get("fit"):
        before, _ = _effective(inputs, recipe, entrypoint)
        values = fitted_values(inputs, before)
        for path, value in values.items():
            if dig(recipe.data, path) != value or before.get(path) != value:
                recipe = recipe.with_value(path, value, inputs.infra.span("fit"), edit=True)
        if values:
            notes.append(fit_notice(inputs))
    recipe = _with_own_folders(inputs, recipe, entrypoint, folder_id)
    effective, problems = _effective(inputs, recipe, entrypoint)
    # The pod applies the entrypoint's overrides itself, so what depends on them must still be an interpolation there.
    late = [()] if entrypoint.opaque else [override.path for override in entrypoint.overrides]
    mounted = Resolver(recipe, inputs.request.user, late=late).resolve() if late else effective
    text = recipe_yaml(mounted.data)
    if inputs.request.user and "${user:" in text:  # within what is left to the pod, which has no such resolver
        text = re.sub(r"(?<!\\)\$\{user:\}", inputs.request.user, text)
    return Prepared(text, effective, notes + problems)
