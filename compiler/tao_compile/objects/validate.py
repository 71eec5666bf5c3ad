"""Checks finished objects strictly. Inputs are checked first, so this catches what only their combination breaks."""

import re

from tao_compile.diagnostics import Diagnostic, Span, error
from tao_compile.model.schema import kubernetes_faults
from tao_compile.objects.base import Objects
from tao_compile.plan import Plan
from tao_compile.rules.places import find_value
from tao_compile.values import Json, KeyPath, dig, leaves

_UNSAFE = re.compile("[\x00\x7f\x85]")
_UNSAFE_IN_JSON = ("\\u0000", "\\u007f", "\x7f", "\\u0085")


def _written_at(plan: Plan, value: object, key: object) -> Span:
    for config in (plan.infra, plan.inputs.recipe, plan.profile.config):
        if not isinstance(value, dict | list) and (span := find_value(config, value, key)):
            return span
    return plan.infra.origin


def _schema_faults(plan: Plan, made: Json) -> list[Diagnostic]:
    def locate(path: KeyPath, _of_key: bool) -> Span:
        return _written_at(plan, dig(made, path[1:]), path[-1])

    kind, minor = made["kind"], plan.profile.kubernetes_minor
    faults = kubernetes_faults(minor, "ObjectMeta", made["metadata"], locate, (kind, "metadata"))
    return faults + (
        kubernetes_faults(minor, f"{kind}Spec", made["spec"], locate, (kind, "spec")) if "spec" in made else []
    )


def _unsafe_text(plan: Plan, objects: Objects) -> list[Diagnostic]:
    faults = []
    for made in objects.values():
        for path, value in leaves(made):
            if type(value) is str and path[0] != "data" and (found := _UNSAFE.search(value)):
                message = f"the control character U+{ord(found[0]):04X} cannot travel in a manifest"
                at = _written_at(plan, value.replace("$$", "$"), path[-1])
                faults.append(error("unsafe-text", at, message, "Remove it, or keep this text in a file."))
    return faults


def object_faults(plan: Plan, objects: Objects, as_json: str) -> list[Diagnostic]:
    faults = [fault for made in objects.values() for fault in _schema_faults(plan, made)]
    return faults + (_unsafe_text(plan, objects) if any(mark in as_json for mark in _UNSAFE_IN_JSON) else [])
