"""Gang scheduling: KAI, Kueue and Volcano, whether `scheduler` names them or an inline spec does."""

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import Fault, Faults, in_pods, metadata, pod_kinds
from tao_compile.rules.kubernetes.forms import SUBDOMAIN
from tao_compile.rules.kubernetes.kuberay import cluster_span, ray_units
from tao_compile.rules.kubernetes.nodes import pods_span
from tao_compile.rules.places import group_span, metadata_span, place_for, pod_span
from tao_compile.well_known import KAI_QUEUE, KAI_SCHEDULER, KAI_TOPOLOGY, KUEUE_PODSET, KUEUE_QUEUE, VOLCANO_QUEUE

_DEFAULT = "default-scheduler"
# With these, KubeRay names the scheduler in the pods itself.
_QUEUE_LABELS = {KAI_QUEUE, KUEUE_QUEUE, VOLCANO_QUEUE, "ray.io/scheduler-name"}
_POD_SETS = (((0, 19), 18), ((0, 18), 10), ((), 8))


def _scheduler_name(group: PodGroup) -> str:
    return str(group.template["spec"].get("schedulerName") or _DEFAULT)


def _kueue_span(plan: Plan, unit: Unit) -> Span:
    return metadata_span(plan, unit, "labels", KUEUE_QUEUE) or plan.infra.span("scheduler.kind")


def no_gang_scheduler(plan: Plan) -> Findings:
    """The default scheduler starts pods one by one. When only some fit, they hold their GPUs and wait for the rest.

    KAI, Kueue and Volcano admit all of a run's pods or none. An inline `schedulerName` or queue label counts as one.
    """
    for unit in plan.units if plan.scheduler == "default" and (plan.profile.gpus or not plan.profile.name) else ():
        groups = [group for group in unit.groups if group.gpus and group.role != "service"]
        is_gang = unit.labels.keys() & _QUEUE_LABELS or any(_scheduler_name(group) != _DEFAULT for group in groups)
        if sum(group.pods for group in groups) > 1 and not is_gang and unit.role != "probe":
            message = "several GPU pods start without a gang scheduler, so a partial start holds GPUs"
            fix = "Set `scheduler: {kind: kai, queue: NAME}`, or `kueue` or `volcano`."
            places = (place_for(plan.infra, "scheduler.kind"), pods_span(plan, unit, groups[0]))
            yield Finding(message, fix, places, "warning")
            return


def scheduler_mismatch(plan: Plan) -> Findings:
    """A Ray cluster is one gang, and a scheduler waits for ever for pods that another one was given.

    A group that names none is a warning: KubeRay's `--batch-scheduler` flag may name it.
    """
    for unit in ray_units(plan):
        named = next((group for group in unit.groups if _scheduler_name(group) != _DEFAULT), None)
        for group in unit.groups if named else ():
            assert named
            if (name := _scheduler_name(group)) != (wanted := _scheduler_name(named)):
                yield Finding(
                    f"these pods go to `{name}`, and others of their cluster to `{wanted}`",
                    f"Set `schedulerName: {wanted}` in every group, or use the infra's `scheduler`.",
                    tuple(pod_span(plan, one, "spec.schedulerName") for one in (group, named)),
                    "error" if group.template["spec"].get("schedulerName") else "warning",
                )


def queue_missing(plan: Plan) -> Findings:
    """KAI puts pods without a queue label in `default-queue`. Where there is no such queue, they stay Pending."""
    for unit in plan.units if plan.scheduler != "kai" else ():
        groups = [group for group in unit.groups if _scheduler_name(group) == KAI_SCHEDULER]
        labels = {*unit.labels, *(key for group in groups for key in metadata(group, "labels"))}
        if groups and not labels & {KAI_QUEUE, "project"}:
            at = pod_span(plan, groups[0], "spec.schedulerName")
            fix = "Set `scheduler: {kind: kai, queue: NAME}`."
            yield Finding("these pods go to KAI, but name no queue", fix, (at,), "warning")


def gang_incomplete(plan: Plan) -> Findings:
    """KAI starts a Ray cluster once `minReplicas` of each group fit, so with fewer than `replicas` it starts partly."""
    for unit, group in pod_kinds(plan):
        least = group.settings.get("minReplicas", 0)
        is_fixed = not unit.autoscales
        if 0 < least < group.replicas and is_fixed and _scheduler_name(group) == KAI_SCHEDULER:
            message = f"the gang starts with {least} of this group's {group.replicas} pods"
            at = group_span(plan, group, "minReplicas")
            yield Finding(message, f"Set `minReplicas` to {group.replicas}.", (at,), "warning")


def _topology_faults(unit: Unit, group: PodGroup) -> Faults:
    annotations, at = metadata(group, "annotations"), ("metadata", "annotations")
    for key in (f"{KAI_TOPOLOGY}-required-placement", f"{KAI_TOPOLOGY}-preferred-placement"):
        if key in annotations and not annotations.get(KAI_TOPOLOGY):
            fix = f"Add `{KAI_TOPOLOGY}: NAME` beside it."
            yield Fault((*at, key), "KAI refuses a placement without the name of its Topology", fix, of_key=True)
    modes = [
        key
        for mode in ("required", "preferred", "unconstrained")
        if (key := f"{KUEUE_PODSET}-{mode}-topology") in annotations
    ]
    if len(modes) > 1:
        message = "Kueue takes only one of a required, a preferred and an unconstrained topology"
        yield Fault((*at, modes[1]), message, "Keep one.", ((*at, modes[0]),), of_key=True)
    slices = [
        key for key in (f"{KUEUE_PODSET}-slice-required-topology", f"{KUEUE_PODSET}-slice-size") if key in annotations
    ]
    if len(slices) == 1 or (slices and f"{KUEUE_PODSET}-group-name" in annotations):
        message = "Kueue's slice topology and slice size need each other, and exclude a pod set group"
        yield Fault((*at, slices[0]), message, "Set both, and no `podset-group-name`.", of_key=True)


def topology_annotation(plan: Plan) -> Findings:
    """KAI and Kueue refuse topology annotations that are incomplete, or that contradict each other."""
    return in_pods(plan, _topology_faults)


def queue_name(plan: Plan) -> Findings:
    """A queue is a Kubernetes object, so no queue has a name with capitals or `_`, and its work would wait for ever."""
    queue = plan.infra.get("scheduler.queue") if plan.scheduler != "default" else None
    if queue and not SUBDOMAIN.holds(queue):
        at = plan.infra.span("scheduler.queue")
        yield Finding(f"a queue's name must be {SUBDOMAIN.expected}", SUBDOMAIN.fix(queue), (at,))


def kueue_refuses(plan: Plan) -> Findings:
    """Kueue's webhook refuses a Ray cluster that autoscales, has a worker group named `head`, or has too many groups.

    A Workload holds 8 pod sets up to Kueue 0.17, 10 in 0.18 and 18 in 0.19. The head is one, and each segment of an
    inline group another. Generated pods use slices, which do not count.
    """
    for unit in ray_units(plan):
        if KUEUE_QUEUE not in unit.labels:
            continue
        version, workers = plan.profile.version("kueue"), unit.workers
        most = next(count for since, count in _POD_SETS if version >= since)
        if len(unit.groups) > most:
            key = "segmentSize" if plan.infra.get((*unit.origin, "segmentSize")) else "spec"
            message = f"the head and {len(workers)} worker groups are {len(unit.groups)} pod sets; Kueue takes {most}"
            fix = f"Use at most {most - 1} groups: make the segments larger, or have the pods generated."
            yield Finding(message, fix, (plan.infra.span((*unit.origin, key)), _kueue_span(plan, unit)))
        is_elastic = unit.annotations.get("kueue.x-k8s.io/elastic-job") == "true"
        if unit.autoscales and not is_elastic:
            places = (cluster_span(plan, unit, "enableInTreeAutoscaling"), _kueue_span(plan, unit))
            yield Finding("Kueue refuses a cluster that autoscales", "Remove it, or make this an elastic job.", places)
        for group in workers:
            if group.name == "head":
                places = (group_span(plan, group, "groupName"), _kueue_span(plan, unit))
                yield Finding("Kueue keeps the name `head` for the head", "Rename the group.", places)


def kueue_claims(plan: Plan) -> Findings:
    """Kueue admits pods with DRA claims only if each device class is in its `deviceClassMappings`.

    That is off by default before Kueue 0.18, and its documentation lists the kind of claim that a ComputeDomain makes
    as unsupported. Once a run has been admitted on your cluster, ignore this rule.
    """
    for unit in plan.units:
        if unit.claims and KUEUE_QUEUE in unit.labels:
            classes = (claim.device_class or "compute-domain-default-channel.nvidia.com" for claim in unit.claims)
            gate = "Turn on Kueue's DRA support, and map" if plan.profile.version("kueue") < (0, 18) else "Map"
            fix = f"{gate} {' and '.join(classes)} in its `deviceClassMappings`; then ignore this rule."
            message = "the pods have DRA claims, which Kueue admits only when it is set up for them"
            yield Finding(message, fix, (_kueue_span(plan, unit),), "warning")
            return


def volcano_cluster_selector(plan: Plan) -> Findings:
    """KubeRay's Volcano integration refuses a RayJob with a `clusterSelector`.

    Every daemon is one, and so is the training job on a long-lived cluster.
    """
    submission = next((unit for unit in plan.units if unit.kind == "Submission"), None)
    under_volcano = (_scheduler_name(group) == "volcano" for unit in ray_units(plan) for group in unit.groups)
    if submission and (plan.scheduler == "volcano" or any(under_volcano)):
        at = plan.infra.span("scheduler.kind")
        if plan.scheduler != "volcano":
            group = next(group for _, group in plan.groups() if _scheduler_name(group) == "volcano")
            at = pod_span(plan, group, "spec.schedulerName")
        what = "a job on a long-lived cluster" if submission.role == "training" else "a daemon"
        fix = "Use `kai` or `kueue`; or run as one RayJob, with no daemons and no `raycluster`."
        yield Finding(f"Volcano cannot run {what}: it refuses a `clusterSelector`", fix, (at,))


RULES = (
    no_gang_scheduler,
    scheduler_mismatch,
    queue_missing,
    queue_name,
    gang_incomplete,
    topology_annotation,
    kueue_refuses,
    kueue_claims,
    volcano_cluster_selector,
)
