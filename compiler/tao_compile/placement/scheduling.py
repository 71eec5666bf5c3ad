"""Hands each unit to the run's scheduler."""

from collections.abc import Callable

from tao_compile.placement.affinity import with_affinity
from tao_compile.placement.kai import under_kai
from tao_compile.placement.kueue import under_kueue
from tao_compile.placement.segments import domains_of
from tao_compile.placement.volcano import under_volcano
from tao_compile.plan import Plan, Unit
from tao_compile.pods import patch


def _under_default(plan: Plan, unit: Unit) -> Unit:
    domains = domains_of(plan, unit)
    unit = with_affinity(plan, unit, domains) if domains else unit
    return unit.patched(patch(priorityClassName=plan.infra.get("priority")))


SCHEDULERS: dict[str, Callable[[Plan, Unit], Unit]] = {
    "default": _under_default,
    "kai": under_kai,
    "kueue": under_kueue,
    "volcano": under_volcano,
}


def scheduled(plan: Plan, unit: Unit) -> Unit:
    # Services, shells and staging hold no GPUs and need no gang; a Submission has no pods.
    if unit.kind in ("Deployment", "Pod", "Submission") or unit.role == "stage":
        return unit
    return SCHEDULERS[plan.scheduler](plan, unit)
