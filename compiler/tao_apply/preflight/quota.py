"""The namespace's ResourceQuotas. The API accepts a workload whose pods a quota then refuses."""

from collections.abc import Iterator

from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.preflight.queues import is_queued
from tao_apply.quantities import amounts, shown, total


def check(scene: Scene) -> Iterator[Finding]:
    sets = scene.together
    requests = total(sets)
    wanted = dict(requests) | {"count/pods": requests["pods"]}
    wanted |= {
        f"{field}.{name}": value for field in ("requests", "limits") for name, value in total(sets, field).items()
    }
    for quota in scene.kube.find("ResourceQuota") if sets else ():
        if quota.at("spec.scopes") or quota.at("spec.scopeSelector"):
            continue  # it may not cover these pods
        used = amounts(quota.at("status.used", {}))
        for name, hard in amounts(quota.at("spec.hard", {})).items():
            if not (need := wanted.get(name, 0)):
                continue
            start = f"the run needs {shown(name, need)}, and {quota}"
            if need > hard:
                yield error("quota", f"{start} allows {shown(name, hard)}", "Raise the quota, or make the run smaller.")
            elif need > hard - used[name]:
                waits = scene.leaving or sum(pods.size for pods in sets if not is_queued(pods)) <= 1
                message = f"{start} has {shown(name, max(hard - used[name], 0))} left"
                yield (warning if waits else error)("quota", message, "Wait for other runs to end, or raise the quota.")
