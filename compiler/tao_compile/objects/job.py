"""Jobs, Indexed Jobs with their headless Service, JobSets, and Volcano's PodGroup for them."""

from tao_compile.objects.base import Objects, support, workload
from tao_compile.plan import Plan, Unit
from tao_compile.values import Json, present, put


def _job_spec(unit: Unit, *, indexed: bool) -> Json:
    """No TTL: a GitOps tool would make a deleted Job again, and it would train again."""
    (group,) = unit.groups
    spec = {
        "backoffLimit": 0,
        "template": group.template,
        **{key: unit.settings[key] for key in ("activeDeadlineSeconds", "podFailurePolicy") if key in unit.settings},
    }
    return spec | (
        {"completionMode": "Indexed", "completions": group.replicas, "parallelism": group.replicas} if indexed else {}
    )


def _pod_group(plan: Plan, unit: Unit) -> Objects:
    if not unit.pod_group:
        return {}
    return {"podgroup": support(plan, unit, "scheduling.volcano.sh/v1beta1", "PodGroup", spec=dict(unit.pod_group))}


def job(plan: Plan, unit: Unit) -> Objects:
    indexed = unit.groups[0].replicas > 1
    spec, objects = _job_spec(unit, indexed=indexed), _pod_group(plan, unit)
    if indexed:
        spec = put(spec, "template.spec.subdomain", unit.name)
        headless = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {"job-name": unit.name}}
        objects["service"] = support(plan, unit, "v1", "Service", spec=headless)
    return objects | {"job": workload(plan, unit, "batch/v1", "Job", spec)}


def job_set(plan: Plan, unit: Unit) -> Objects:
    metadata = present(annotations=dict(unit.job_annotations))
    # Blocking: the old ranks must be gone before new ones write to their folder.
    policy = {"maxRestarts": unit.settings["restarts"], "restartStrategy": "BlockingRecreate"}
    if "activeDeadlineSeconds" in unit.settings:
        policy["rules"] = [{"name": "deadline", "action": "FailJobSet", "onJobFailureReasons": ["DeadlineExceeded"]}]
    spec = {
        "failurePolicy": policy,
        "network": {"enableDNSHostnames": True, "publishNotReadyAddresses": True},
        "replicatedJobs": [
            {
                "name": unit.groups[0].name,
                "replicas": 1,
                "template": present(metadata=metadata, spec=_job_spec(unit, indexed=True)),
            }
        ],
    }
    return _pod_group(plan, unit) | {"jobset": workload(plan, unit, "jobset.x-k8s.io/v1alpha2", "JobSet", spec)}
