"""KubeRay's own validation. It runs after the API server has stored the object, so a dry run passes all of this."""

from collections.abc import Iterator

from tao_compile.diagnostics import Span
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import pod_kinds, variable
from tao_compile.rules.kubernetes.forms import LABEL_VALUE, SUBDOMAIN, check_labels, faults_in, one_of
from tao_compile.rules.places import group_span, metadata_span, pod_span
from tao_compile.values import dig, key_path

_GCS = "gcsFaultToleranceOptions"
_V2 = "RAY_ENABLE_AUTOSCALER_V2"
_OPERATOR, _MULTI_KUEUE = "ray.io/kuberay-operator", "kueue.x-k8s.io/multikueue"
_CLUSTER = {
    "managedBy": one_of(_OPERATOR, _MULTI_KUEUE, default=False),
    "autoscalerOptions": {"imagePullPolicy": one_of("Always", "IfNotPresent", "Never")},
}
_GROUP = {"serviceType": one_of("ClusterIP", "NodePort", "LoadBalancer")}


def ray_units(plan: Plan) -> list[Unit]:
    return [unit for unit in plan.units if unit.is_ray]


def cluster_span(plan: Plan, unit: Unit, key: str) -> Span:
    return plan.infra.span((*unit.origin, "spec", *key_path(key)))


def _written(plan: Plan) -> Iterator[tuple[Unit, PodGroup]]:
    return ((unit, group) for unit, group in pod_kinds(plan) if unit.is_ray and group.origin)


def _variable_span(plan: Plan, group: PodGroup, name: str) -> Span | None:
    found = variable(group, name)
    return pod_span(plan, group, (*found[0], "name")) if found else None


def _ray_is_at_least(unit: Unit, least: tuple[int, int]) -> bool:
    parts = str(unit.cluster_settings.get("rayVersion", "")).removeprefix("v").split(".")[:2]
    return all(part.isdecimal() and len(part) < 9 for part in parts) and tuple(map(int, parts)) >= least


def worker_counts(plan: Plan) -> Findings:
    """`minReplicas <= replicas <= maxReplicas`. KubeRay refuses crossed bounds, and silently clamps `replicas`."""
    for _, group in _written(plan):
        assert group.origin
        section = plan.infra.get(group.origin[:-1])
        least, most = section.get("minReplicas", 0), section.get("maxReplicas", 2**31)
        replicas = section.get("replicas", least)
        if least > most:
            keys, message = ("minReplicas", "maxReplicas"), f"`minReplicas` ({least}) is above `maxReplicas` ({most})"
        elif not least <= replicas <= most:
            keys = ("replicas", "minReplicas" if replicas < least else "maxReplicas")
            message = f"`replicas` is {replicas}, but `{keys[1]}` makes it {section[keys[1]]}"
        else:
            continue
        fix = f"Set `replicas`, `minReplicas` and `maxReplicas` all to {replicas}."
        yield Finding(message, fix, tuple(group_span(plan, group, key) for key in keys))


def worker_group_name(plan: Plan) -> Findings:
    """A worker group's name goes into a label and its pods' names, and must be the only one, segments included.

    With two groups of one name, KubeRay makes and deletes their pods in a loop.
    """
    for unit in ray_units(plan):
        first: dict[str, PodGroup] = {}
        for group in unit.workers if unit.groups[0].origin else ():
            if not (LABEL_VALUE.holds(group.name) and SUBDOMAIN.holds(group.name.lower())):
                message = (
                    "a group's name is at most 63 letters, digits and inner `-`, with `-segment-N` where it is split"
                )
                yield Finding(message, "Write it like `gpu-workers`.", (group_span(plan, group, "groupName"),))
            elif (other := first.setdefault(group.name, group)) is not group:
                places = (group_span(plan, group, "groupName"), group_span(plan, other, "groupName"))
                yield Finding("two worker groups have the same name", "Rename one of them.", places)


def ray_group_conflict(plan: Plan) -> Findings:
    """A group's `resources` and `labels` replace start parameters, and KubeRay refuses both forms at once."""
    for _, group in _written(plan):
        parameters = group.settings["rayStartParams"]
        for name in ("num-cpus", "num-gpus", "memory", "resources") if group.settings.get("resources") else ():
            if parameters.get(name):
                places = (group_span(plan, group, "resources"), group_span(plan, group, "rayStartParams", name))
                yield Finding(f"a group's `resources` exclude the start parameter `{name}`", "Keep one form.", places)
                break
        if "labels" in parameters:
            at = group_span(plan, group, "rayStartParams", "labels")
            yield Finding("KubeRay refuses the start parameter `labels`", "Move them to the group's `labels`.", (at,))
        labels = check_labels(group.settings.get("labels", {}), ("labels",))
        for fault in (*labels, *faults_in(dict(group.settings), _GROUP)):
            yield Finding(fault.message, fault.fix, (group_span(plan, group, *fault.path),))


def _group_autoscaling(plan: Plan, unit: Unit, group: PodGroup, scales: bool, is_v2: bool) -> Findings:
    for field in ("idleTimeoutSeconds", "priority"):
        is_set = group.settings.get(field) if field == "priority" else field in group.settings
        if is_set and not is_v2:
            fix = "Set `enableInTreeAutoscaling: true` and `autoscalerOptions.version: v2`, or remove it."
            yield Finding(f"a group's `{field}` needs autoscaler v2", fix, (group_span(plan, group, field),))
        elif is_set and field == "priority" and not _ray_is_at_least(unit, (2, 56)):
            message = "a group's `priority` needs `rayVersion` 2.56.0 or later"
            yield Finding(message, "Set it to the image's Ray, or remove this.", (group_span(plan, group, field),))
    if scales and group.settings.get("suspend"):
        at = group_span(plan, group, "suspend")
        yield Finding("a group cannot be suspended in a cluster that autoscales", "Remove one of the two.", (at,))
    versioned = scales and dig(dict(unit.cluster_settings), "autoscalerOptions.version") == "v2"
    if versioned and group.template["spec"].get("restartPolicy") not in (None, "", "Never"):
        at = pod_span(plan, group, "spec.restartPolicy")
        yield Finding("autoscaler v2 needs pods that do not restart", "Remove it, or write `Never`.", (at,))


def ray_autoscaler(plan: Plan) -> Findings:
    """KubeRay refuses autoscaler settings that contradict each other, or that need a version which is not chosen."""
    for unit in ray_units(plan):
        head, scales = unit.groups[0], unit.autoscales
        version = unit.cluster_settings.get("autoscalerOptions", {}).get("version")
        switch = variable(head, _V2)
        switched_on = bool(switch and switch[1].get("value") in ("1", "true"))
        if switch and ((scales and version) or (switched_on and not scales)):
            at = pod_span(plan, head, (*switch[0], "name"))
            reason = "cannot go with `autoscalerOptions.version`" if scales else "needs `enableInTreeAutoscaling: true`"
            yield Finding(f"`{_V2}` {reason}", "Remove the variable.", (at,))
        for group in unit.groups if head.origin else ():
            yield from _group_autoscaling(plan, unit, group, scales, version == "v2" or switched_on)


def ray_fault_tolerance(plan: Plan) -> Findings:
    """`gcsFaultToleranceOptions` excludes the older annotations and variables, and a Redis address needs either."""
    for unit in ray_units(plan):
        head, options = unit.groups[0], unit.cluster_settings.get(_GCS)
        parameters = head.settings.get("rayStartParams", {})
        by_hand = {"redis-username": "redisUsername", "REDIS_USERNAME": "redisUsername"}
        if options is not None or unit.annotations.get("ray.io/ft-enabled", "").lower() != "true":
            by_hand["RAY_REDIS_ADDRESS"] = "redisAddress"
        if options is not None:
            by_hand |= {
                "redis-password": "redisPassword",
                "REDIS_PASSWORD": "redisPassword",
                "ray.io/ft-enabled": "redisAddress",
                "ray.io/external-storage-namespace": "externalStorageNamespace",
            }
        for name, field in by_hand.items():
            at = _variable_span(plan, head, name) if name.isupper() else None
            if parameters.get(name):
                at = plan.infra.span((*unit.origin, "spec", "headGroupSpec", "rayStartParams", name), of_key=True)
            elif unit.annotations.get(name):
                at = metadata_span(plan, unit, "annotations", name, of_key=True)
            if at:
                yield Finding(f"KubeRay refuses a hand-set `{name}` here", f"Use `{_GCS}.{field}`.", (at,))
        backend = dig(options, "backend", "redis")
        redis_only = ("redisAddress", "redisUsername", "redisPassword", "externalStorageNamespace")
        for field in (redis_only if backend == "rocksdb" else ("storage",)) if options else ():
            if dig(options, field) is not None:
                at = cluster_span(plan, unit, f"{_GCS}.{field}")
                yield Finding(f"`{field}` does not go with the `{backend}` backend", "Remove it.", (at,))


def _option_faults(unit: Unit) -> Iterator[tuple[str, str, str]]:
    settings = dict(unit.cluster_settings)
    has_token, by_kubernetes = dig(settings, "authOptions.mode") == "token", "authOptions.enableK8sTokenAuth"
    if has_token and not _ray_is_at_least(unit, (2, 52)):
        yield "authOptions.mode", "token mode needs `rayVersion` 2.52.0 or later", "Set it to the image's Ray."
    elif dig(settings, by_kubernetes) and unit.kind == "RayJob":
        yield by_kubernetes, "a RayJob cannot use Kubernetes tokens", "Remove it, or use a long-lived cluster."
    elif dig(settings, by_kubernetes) and (
        not has_token or not _ray_is_at_least(unit, (2, 55)) or dig(settings, "authOptions.secretName")
    ):
        fix = "Set `mode: token` and `rayVersion` 2.55.0 or later, and no `secretName`."
        yield by_kubernetes, "Kubernetes tokens cannot be used with these settings", fix
    if dig(settings, "upgradeStrategy.type") and unit.kind == "RayJob":
        fix = "Remove it, or use a long-lived cluster."
        yield "upgradeStrategy.type", "a RayJob's own cluster cannot have an `upgradeStrategy`", fix
    if "historyServerOptions" in settings and not dig(settings, "historyServerOptions.collectorOptions.image"):
        yield "historyServerOptions", "the history server needs a collector", "Set `collectorOptions.image`."
    if settings.get("suspend") and unit.kind == "RayJob":
        yield "suspend", "the run's cluster is suspended, so it would never start", "Remove it."


def ray_cluster_option(plan: Plan) -> Findings:
    """KubeRay refuses some cluster options on a RayJob's own cluster, or without a recent `rayVersion`."""
    for unit in ray_units(plan):
        if unit.groups[0].origin:
            for key, message, fix in _option_faults(unit):
                yield Finding(message, fix, (cluster_span(plan, unit, key),))
            for fault in faults_in(dict(unit.cluster_settings), _CLUSTER):
                yield Finding(fault.message, fault.fix, (cluster_span(plan, unit, ".".join(fault.path)),))


def ray_job_retries(plan: Plan) -> Findings:
    """KubeRay cannot retry a job whose code `tao-apply` uploads, nor one on a long-lived cluster."""
    for unit in plan.units:
        uploads = unit.settings.get("submissionMode") == "InteractiveMode"
        if unit.settings.get("backoffLimit") and (uploads or unit.kind == "Submission"):
            cause = "with uploaded code" if uploads else "on a long-lived cluster"
            fix = "Remove `restarts`" + (", or set `launch.codeSource` to `image` or `lustre`." if uploads else ".")
            yield Finding(f"KubeRay refuses `restarts` {cause}", fix, (plan.infra.span("restarts"),))


RULES = (
    worker_counts,
    worker_group_name,
    ray_group_conflict,
    ray_autoscaler,
    ray_fault_tolerance,
    ray_cluster_option,
    ray_job_retries,
)
