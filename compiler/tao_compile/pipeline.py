"""The stages in order: source, typed inputs, plan, placement, rules, objects."""

from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, has_errors
from tao_compile.diagnostics.hints import meant_name
from tao_compile.model.inputs import Inputs, Layered, accept, layer
from tao_compile.model.request import Request
from tao_compile.model.salvage import Salvage
from tao_compile.objects import build_objects
from tao_compile.objects.base import Objects
from tao_compile.objects.validate import crd_faults
from tao_compile.placement import place
from tao_compile.plan import PENDING_DIGEST, Plan
from tao_compile.rules import RECIPE_RULES, SHAPE_RULES, check
from tao_compile.source.files import Sources
from tao_compile.workloads import lower

_SHAPING = ("profile", "fit", "kuberay", "resources", "placement", "podTemplate")


class Compiled(NamedTuple):
    diagnostics: list[Diagnostic]
    objects: Objects  # empty if there is an error
    plan: Plan | None = None
    digest: str = ""

    def named(self, text: str) -> str:
        """A name or folder of the plan's, as it is in the objects."""
        return text.replace(PENDING_DIGEST, self.digest)


def _is_recipe_as_meant(layered: Layered, salvage: Salvage, inputs: Inputs) -> bool:
    """If it is not, what a rule found in it could be only an echo of the fault that is known."""
    lost_entrypoint = "entrypoint" not in inputs.infra.get("launch", ()) and any(
        path[0] == "launch" and path[1:2] not in (("env",), ("secretEnv",)) for path in salvage.dropped
    )
    return not lost_entrypoint and all(
        one.rule == "override-key" and not meant_name(one.fix) for one in layered.problems
    )


def _plan(sources: Sources, request: Request, found: list[Diagnostic]) -> Plan | None:
    """The placed plan, if the inputs allow one. Adds to `found` what cannot be ignored."""
    salvage = Salvage()
    try:
        layered = layer(sources, request)
        found += layered.problems
        inputs = accept(sources, request, layered, salvage)
        if not _is_recipe_as_meant(layered, salvage, inputs):
            return None
        plan = place(lower(sources, inputs))
        if not salvage.dropped and not layered.problems:
            return plan
        is_shape_as_meant = not any(path[0] in _SHAPING for path in salvage.dropped)
        found += check(plan, (*RECIPE_RULES, *(SHAPE_RULES if is_shape_as_meant else ())))
    except Refusal as refusal:
        found += refusal.diagnostics
    finally:
        found += salvage.faults
    return None


def compile_run(sources: Sources, request: Request) -> Compiled:
    found: list[Diagnostic] = []
    plan = _plan(sources, request, found)
    if plan:
        found += (one for one in (*plan.notes, *check(plan)) if one.rule not in request.ignore)
    # A name is not final until the objects are, and one cause must read the same for every run.
    found = [one._replace(message=_unnamed(one.message), fix=_unnamed(one.fix)) for one in found]
    if plan is None or has_errors(found):
        return Compiled(found, {}, plan)
    objects, digest, faults = build_objects(plan)
    if not has_errors(faults):
        faults += crd_faults(sources, plan, objects)
    return Compiled(found + faults, {} if has_errors(faults) else objects, plan, digest)


def _unnamed(text: str) -> str:
    return text.replace(PENDING_DIGEST, "<digest>")
