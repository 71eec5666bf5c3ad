"""Plan -> Plan: fits pods to the hardware, the site and the scheduler. Nothing here knows which workload it places."""

from tao_compile.placement.dra import with_claims
from tao_compile.placement.hardware import on_hardware
from tao_compile.placement.labels import labelled
from tao_compile.placement.scheduling import scheduled
from tao_compile.placement.site import on_site, with_pod_template
from tao_compile.plan import Plan

# Later steps win: the profile, then infra keys, then `podTemplate`.
_STEPS = (on_hardware, on_site, with_claims, labelled, scheduled, with_pod_template)


def place(plan: Plan) -> Plan:
    units = []
    for unit in plan.units:
        for step in _STEPS:
            unit = step(plan, unit)
        units.append(unit)
    return plan._replace(units=tuple(units))
