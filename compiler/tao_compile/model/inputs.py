"""Loads all that one request names, layers it, and has the schemas accept it."""

import os
import re
from typing import Literal, NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.model.infra import fragment_faults, resolve_infra, unwrapped
from tao_compile.model.profile import NO_PROFILE, Profile, load_profile
from tao_compile.model.request import Named, Request
from tao_compile.model.salvage import Salvage
from tao_compile.model.schema import schema
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.source.merge import merge
from tao_compile.source.overrides import Override, apply_override

Workload = Literal["nemo-rl", "tao", "none"]
_TAO_KEYS = {"tao", "spec_bundle", "compute_shape", "declared_inputs", "declared_outputs"}
_PROFILE_IN_NAME = re.compile(r".+\.([^.]+?)(?<!\.prod)(?:\.prod)?\.infra\.ya?ml")


class Layered(NamedTuple):
    """Recipe and infra with overlays and overrides applied, and nothing resolved."""

    recipe: Config
    infra: Config
    problems: tuple[Diagnostic, ...] = ()  # with the recipe or an override; the infra can still be checked


class Inputs(NamedTuple):
    request: Request
    workload: Workload
    recipe: Config  # unresolved: the workload decides what the pod must resolve
    infra: Config
    profile: Profile

    @property
    def hardware(self) -> Profile:
        """The profile as far as it may shape the output."""
        return NO_PROFILE if self.profile.checks_only else self.profile


def workload_of(recipe: Config) -> Workload:
    if not recipe.layers:
        return "none"
    return "tao" if _TAO_KEYS & recipe.data.keys() else "nemo-rl"


def user_name(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def _load_overlay(sources: Sources, project: str, name: Named) -> Config:
    path = None if os.sep in name.value else sources.named("overlays", name.value, project)
    if path is None:
        fix = choose(name.value, sources.names("overlays", project))
        raise refuse("unknown-name", name.at, f"there is no overlay `{name.value}`", fix)
    overlay = sources.load(path, name.at, "overlays")
    schema("overlay").require(
        overlay.with_data({key: value for key, value in overlay.data.items() if value is not None})
    )
    return overlay._replace(layers=tuple(layer._replace(edit=True) for layer in overlay.layers))


def _overridden(layered: Layered, override: Override) -> Layered:
    section = override.path[0]
    is_free = section in ("infra", "tao") and len(override.path) > 1
    if is_free and override.action != "~":
        override = override._replace(action="++")  # a schema checks these keys, so they need not be there already
    if is_free and section == "infra":
        return layered._replace(infra=apply_override(layered.infra, override._replace(path=override.path[1:])))
    return layered._replace(recipe=apply_override(layered.recipe, override))


def layer(sources: Sources, request: Request) -> Layered:
    problems: list[Diagnostic] = []

    def load(file: Named | None) -> Config:
        try:
            if file:
                return sources.load(file.value, file.at)
        except Refusal as refusal:
            problems.extend(refusal.diagnostics)
        return Config({}, (), request.at)

    def override_all(layered: Layered, overrides: tuple[Override, ...]) -> Layered:
        for override in overrides:
            try:
                layered = _overridden(layered, override)
            except Refusal as refusal:
                problems.extend(refusal.diagnostics)
        return layered

    recipe, infra = load(request.recipe), unwrapped(load(request.infra))
    if problems and not infra.layers:
        raise Refusal(*problems)
    if problems:
        return Layered(recipe, infra, tuple(problems))
    if "infra" in recipe.data:
        if request.infra:
            message = "the recipe has an `infra:` section, and an infra file is given too"
            raise refuse("infra-twice", recipe.span("infra"), message, "Keep one of them.", request.infra.at)
        if type(recipe.get("infra", {})) is not dict:
            raise refuse("invalid-value", recipe.span("infra"), "`infra` must be a map", "Pass a file with `--infra`.")
        infra = recipe.section("infra")
        recipe = recipe.with_data({key: value for key, value in recipe.data.items() if key != "infra"})
    layered = override_all(Layered(recipe, infra), request.settings)
    for name in request.overlays:
        overlay = _load_overlay(sources, request.project, name)
        layered = Layered(
            merge(layered.recipe, overlay.section("recipe"))._replace(origin=layered.recipe.origin),
            merge(layered.infra, overlay.section("infra"))._replace(origin=layered.infra.origin),
        )
    return override_all(layered, request.overrides)._replace(problems=tuple(problems))


def _choose_profile(sources: Sources, request: Request, infra: Config) -> Profile:
    if name := infra.get("profile"):
        return load_profile(sources, request.project, name, infra.span("profile"))
    guess = request.infra and _PROFILE_IN_NAME.fullmatch(os.path.basename(request.infra.value))
    if guess and sources.named("profiles", guess[1], request.project):
        return load_profile(sources, request.project, guess[1], request.at)._replace(checks_only=True)
    return NO_PROFILE


def accept(sources: Sources, request: Request, layered: Layered, salvage: Salvage) -> Inputs:
    """Schema faults go to `salvage`, and the inputs come back without them."""
    infra = resolve_infra(layered.infra, request.user)
    infra = salvage.repaired(infra, lambda data, locate: schema("infra").faults(data, locate))
    profile = _choose_profile(sources, request, infra)
    infra = salvage.repaired(infra, lambda data, locate: fragment_faults(data, locate, profile))
    if salvage.dropped and "deployments" in infra.data:
        whole = {key: section for key, section in infra.data["deployments"].items() if "spec" in section}
        infra = infra.with_data(infra.data | {"deployments": whole})
    return Inputs(request, workload_of(layered.recipe), layered.recipe, infra, profile)
