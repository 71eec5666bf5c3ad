"""KAI Scheduler. It reads the queue from the top owner, and topology from a different place for each kind."""

from tao_compile.placement.affinity import with_affinity
from tao_compile.placement.segments import annotated, domains_of, replacing, split
from tao_compile.plan import Plan, Unit
from tao_compile.pods import patch
from tao_compile.values import present
from tao_compile.well_known import KAI_MIN_MEMBER, KAI_QUEUE, KAI_SCHEDULER, KAI_TOPOLOGY

_RAY_TOPOLOGY = (0, 14)  # earlier releases ignore a worker group's annotations
_JOBSET_GANG = (0, 16)  # from here a JobSet is one gang, and each of its Jobs has its own topology


def _with_topology(plan: Plan, unit: Unit) -> Unit:
    if not (domains := domains_of(plan, unit)):
        return unit
    name = plan.infra.get("scheduler.topology") or plan.inputs.hardware.config.get("nvlink.topology")
    version = plan.inputs.hardware.version("kai")
    if not name or not plan.infra.get("scheduler.topologyAware", True) or (unit.is_ray and version < _RAY_TOPOLOGY):
        return with_affinity(plan, unit, domains)
    strength = "required" if domains.size else "preferred"
    topology = {KAI_TOPOLOGY: name, f"{KAI_TOPOLOGY}-{strength}-placement": domains.label}
    if unit.is_ray:  # on the RayJob, it would bind the head too, whose node is in no domain
        return replacing(unit, domains, [annotated(group, topology) for group in split(domains)])
    unit = replacing(unit, domains, split(domains))
    if unit.kind == "JobSet" and version >= _JOBSET_GANG:
        return unit._replace(job_annotations=topology)
    return unit._replace(annotations={**unit.annotations, **topology})


def under_kai(plan: Plan, unit: Unit) -> Unit:
    infra, priority = plan.infra, plan.infra.get("priority")
    labels = {KAI_QUEUE: infra.get("scheduler.queue")} | present(priorityClassName=priority)
    if (preemptible := infra.get("scheduler.preemptible")) is not None:
        labels["kai.scheduler/preemptibility"] = "preemptible" if preemptible else "non-preemptible"
    pods = sum(group.pods for group in unit.groups)
    # A Job is not a gang unless it says so. On a newer JobSet, the annotation would count Jobs rather than pods.
    must_say = unit.kind == "Job" or (unit.kind == "JobSet" and plan.inputs.hardware.version("kai") < _JOBSET_GANG)
    gang = {KAI_MIN_MEMBER: str(pods)} if must_say and pods > 1 else {}
    unit = _with_topology(plan, unit).patched(
        patch(metadata={"labels": labels}, schedulerName=KAI_SCHEDULER, priorityClassName=priority)
    )
    return unit._replace(labels={**unit.labels, **labels}, annotations={**unit.annotations, **gang})
