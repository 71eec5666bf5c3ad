"""Checks finished objects strictly. Inputs are checked first, so this catches what only their combination breaks."""

import re
from collections.abc import Iterator

from tao_compile.diagnostics import Diagnostic, Refusal, Span, error
from tao_compile.model.request import Named
from tao_compile.model.schema import kubernetes_faults
from tao_compile.objects.base import Objects
from tao_compile.plan import PENDING_DIGEST, Plan, PodGroup, Unit
from tao_compile.rules import name_of
from tao_compile.rules.kubernetes import sizes
from tao_compile.rules.places import find_value, pod_span
from tao_compile.source.files import Sources
from tao_compile.values import Json, KeyPath, dig, leaves

_UNSAFE = re.compile("[\x00\x7f-\x9f\ufffe\uffff]")
_UNSAFE_IN_JSON = ("\\u0000", "\\u007f", "\x7f", "\\u008", "\\u009", "\\ufffe", "\\uffff")


def _written_at(plan: Plan, value: object, key: object) -> Span:
    for config in (plan.infra, plan.inputs.recipe, plan.profile.config):
        if not isinstance(value, dict | list) and (span := find_value(config, value, key)):
            return span
    return plan.infra.origin


def _unit_of(plan: Plan, made: Json) -> Unit | None:
    name, size = made["metadata"]["name"], len(PENDING_DIGEST)
    named = (unit for unit in plan.units if name in (unit.name, unit.name.replace(PENDING_DIGEST, name[-size:])))
    return next((unit for unit in named if unit.kind == made["kind"]), None)


def _group_at(unit: Unit, path: KeyPath) -> tuple[PodGroup, KeyPath] | None:
    """The pod group that a path within the unit's spec leads into, and the path from the group's `template` key on."""
    if not unit.is_ray:
        inner = path[4:] if unit.kind == "JobSet" else ("template", "spec", *path) if unit.kind == "Pod" else path
        return (unit.groups[0], inner) if inner[:1] == ("template",) else None
    if path[:1] == ("headGroupSpec",):
        return unit.groups[0], path[1:]
    return (unit.workers[path[1]], path[2:]) if path[:1] == ("workerGroupSpecs",) and path[1:] else None


def _origin(plan: Plan, made: Json, path: KeyPath, of_key: bool) -> Span | None:
    """Where the user wrote `made["spec"][path]`; None for what the compiler made."""
    if not (unit := _unit_of(plan, made)):
        return None
    in_cluster = unit.kind != "RayJob" or path[:1] == ("rayClusterSpec",)
    path = path[1:] if unit.kind == "RayJob" else path
    written = (*unit.origin, "spec", *path) if unit.origin and in_cluster else None
    if in_cluster and (found := _group_at(unit, path)):
        group, inner = found
        if inner[:1] == ("template",):
            return pod_span(plan, group, inner[1:], of_key=of_key)
        written = (*group.origin[:-1], *inner) if group.origin else None
    return plan.infra.span(written, of_key=of_key) if written and plan.infra.get(written) is not None else None


def _schema_faults(plan: Plan, made: Json) -> list[Diagnostic]:
    def locate(path: KeyPath, of_key: bool) -> Span:
        span = _origin(plan, made, path[2:], of_key) if path[1] == "spec" else None
        return span or _written_at(plan, dig(made, path[1:]), path[-1])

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


def _size_faults(plan: Plan, objects: Objects) -> Iterator[Diagnostic]:
    for rule in sizes.RULES:
        for found in rule(plan, objects.values()) if name_of(rule) not in plan.inputs.request.ignore else ():
            yield Diagnostic(name_of(rule), found.severity, found.message, found.fix, found.places[0], found.places[1:])


def object_faults(plan: Plan, objects: Objects, as_json: str) -> list[Diagnostic]:
    faults = [fault for made in objects.values() for fault in _schema_faults(plan, made)]
    if len(as_json) > sizes.SMALLEST_LIMIT // 2:  # a Submission's files grow by a third as they are packed
        faults += _size_faults(plan, objects)
    return faults + (_unsafe_text(plan, objects) if any(mark in as_json for mark in _UNSAFE_IN_JSON) else [])


def _against_crd(plan: Plan, made: Json, document: Json, entry: Named) -> Iterator[Diagnostic]:
    from tao_compile.model.rejections import explain

    def locate(path: KeyPath, of_key: bool) -> Span:
        return _origin(plan, made, path[2:], of_key) or entry.at

    seen = set()
    for fault in explain(document, made["spec"], locate, (made["kind"], "spec")):
        message = f"{fault.message}, by the CRD in `{entry.value}`"
        if fault.at == entry.at:
            fix = "Set the profile's `versions` to what your cluster runs; or upgrade it, and save its CRD again."
            yield fault._replace(message=message, fix=fix)
        elif fault.at not in seen:  # segments, and pods that share an anchor, repeat one fault under other paths
            seen.add(fault.at)
            yield fault._replace(message=message, related=(entry.at,))


def crd_faults(sources: Sources, plan: Plan, objects: Objects) -> list[Diagnostic]:
    """Custom resources against the CRD files that the project names. CEL rules are left to the server."""
    if not plan.inputs.request.crds:
        return []
    from tao_compile.objects.crds import load_crds, schema_of

    faults: list[Diagnostic] = []
    try:
        definitions = load_crds(sources, plan.inputs.request.crds)
        for made in objects.values():
            group, _, version = made["apiVersion"].rpartition("/")
            if not (found := definitions.get((group, made["kind"]))):
                continue
            definition, entry = found
            if version not in definition.specs:
                message = f"`{entry.value}` does not serve {made['kind']} as `{made['apiVersion']}`"
                faults.append(
                    error("invalid-value", entry.at, message, "Upgrade the operator, and save its CRD again.")
                )
            elif not (schema := schema_of(definition, version, entry)).accepts(made["spec"]):
                faults += _against_crd(plan, made, schema.document, entry)
    except Refusal as refusal:
        faults += refusal.diagnostics
    return faults
