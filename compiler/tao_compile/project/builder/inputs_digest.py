"""A digest of what the user wrote for one variant, as parsed. The compiler and what it ships are not in it.

It decides whether a run is held, so every version must compute the same one.
"""

import json
from hashlib import sha256
from typing import Any

from tao_compile.bundled import SHIPPED
from tao_compile.plan import Plan
from tao_compile.source.config import Config, Layer, spelled
from tao_compile.source.document import Document
from tao_compile.source.sections import by_section
from tao_compile.values import ABSENT, Json, dig, dotted, leaves, put

# These steer the tools that apply a run, and are not part of its id.
POLICY_KEYS = ("onReplace", "submit.submitter", "submit.localDashboardPort")


def _digest(content: object) -> str:
    return sha256(json.dumps(content, default=repr).encode()).hexdigest()


_section_digests = by_section(_digest)


def _is_shipped(layer: Layer) -> bool:
    return isinstance(layer.source, Document) and layer.source.path.startswith(SHIPPED)


def _own(config: Config) -> list[Json]:
    return [layer.data for layer in config.layers if not _is_shipped(layer)]


def own_profiles(plan: Plan) -> list[Json]:
    """The project's own layers of the profile, less what cannot shape the output."""
    layers = _own(plan.inputs.hardware.config)
    return [{key: layer[key] for key in sorted(layer) if key not in ("description", "defaults")} for layer in layers]


def _without_policy(data: Json) -> Json:
    for key in POLICY_KEYS:
        if dig(data, key, ABSENT) is not ABSENT:
            data = put(data, key, ABSENT)
    return {key: data[key] for key in sorted(data, key=str) if key != "submit" or data[key]}


def _as_typed(config: Config, data: Json) -> list[Any]:
    """Labels and variables are text, so `1.10` and `1.1` are different inputs."""
    scalars = ((path, value) for path, value in leaves(data) if isinstance(value, int | float))
    odd = {dotted(path): text for path, value in scalars if (text := config.as_written(path)) != spelled(value)}
    return [data, odd]


def inputs_digest(plan: Plan) -> str:
    request, recipe, infra = plan.inputs.request, plan.inputs.recipe, plan.infra
    # A shipped overlay cannot be taken out of merged data, so with one, each of the user's layers counts instead.
    layered = any(map(_is_shipped, (*recipe.layers, *infra.layers)))
    recipes, infras = (_own(recipe), _own(infra)) if layered else ([recipe.data], [infra.data])
    return _digest(
        [
            [request.name, request.kind, request.user, request.raycluster, request.attempt],
            [request.resume and request.resume.value, [overlay.value for overlay in request.overlays]],
            [*map(_section_digests, recipes)],
            [_as_typed(infra, data) for data in map(_without_policy, infras) if data],
            [_as_typed(plan.inputs.hardware.config, data) for data in own_profiles(plan)],
            plan.attachments,
        ]
    )
