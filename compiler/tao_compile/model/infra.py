"""Resolves and checks an infra config, the Kubernetes fragments in it included."""

from collections.abc import Iterator
from typing import Any

from tao_compile.diagnostics import Diagnostic, refuse
from tao_compile.model.profile import Profile, as_whole_template
from tao_compile.model.schema import Locate, kubernetes_faults, schema
from tao_compile.source.config import Config
from tao_compile.source.interpolate import Resolver
from tao_compile.values import Json, KeyPath, dig

RAY_ROLES = ("generation", "gym", "training")  # in start order


def unwrapped(config: Config) -> Config:
    """An infra file may be wrapped in `infra:`."""
    keys = [key for key in config.data if not str(key).startswith("_")]
    return config.section("infra") if keys == ["infra"] and type(config.data["infra"]) is dict else config


def resolve_infra(config: Config, user: str | None) -> Config:
    """Top-level keys that start with `_` only hold anchors. Null is the same as unset."""
    if "defaults" in config.data:  # the loader has taken any that it reads
        fix = "Move it to the infra file's top level, outside any `infra:`."
        raise refuse("invalid-value", config.span("defaults"), "`defaults` is only read at the top of a file", fix)
    if {"cluster", "policy"} <= config.data.keys() or config.data.keys() & {"tao", "compute_shape", "spec_bundle"}:
        fix = "Give the recipe first, and the infra file with `--infra`, or under `infra:` in tao.yaml."
        raise refuse("unknown-key", config.origin, "this is a recipe, where an infra file is expected", fix)
    public = {key: value for key, value in config.data.items() if not str(key).startswith("_")}
    resolved = Resolver(config.with_data(public), user, pod=False).resolve()
    return resolved.with_data(schema("infra").without_nulls(resolved.data))


def _fragments(infra: Json) -> Iterator[tuple[str, KeyPath, Any]]:
    places: list[tuple[str, KeyPath]] = [
        *(("RayClusterSpec", ("kuberay", role, "spec")) for role in RAY_ROLES),
        *(("DeploymentSpec", ("deployments", key, "spec")) for key in infra.get("deployments", ())),
        ("Affinity", ("placement", "affinity")),
        ("Affinity", ("placement", "head", "affinity")),
    ]
    for type_name, path in places:
        if (value := dig(infra, path)) is not None:
            yield type_name, path, value
    if patch := infra.get("podTemplate"):
        yield "PodTemplateSpec", ("podTemplate",), as_whole_template(patch)


def fragment_faults(infra: Json, locate: Locate, profile: Profile) -> list[Diagnostic]:
    return [
        fault
        for type_name, path, value in _fragments(infra)
        for fault in kubernetes_faults(profile.kubernetes_minor, type_name, value, locate, path)
    ]
