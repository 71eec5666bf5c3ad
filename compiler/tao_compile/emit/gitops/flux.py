"""Flux has no waves, so a run is a chain of Kustomizations or HelmReleases, each of which applies one stage."""

from tao_compile import marks
from tao_compile.emit.gitops.delivery import Delivery
from tao_compile.emit.gitops.health import CEL_RULES
from tao_compile.values import Json, present

# A wait occupies one of the controller's few workers, so it is short, and repeated until the stage is ready.
_TIMEOUT, _RETRY = "5m", "1m"
_DELETE = "$patch: delete\napiVersion: v1\nkind: Selected\nmetadata: {name: selected}\n"


def _only(delivery: Delivery, stage: Json) -> list[Json]:
    """Patches that leave one stage's objects.

    They name the id. Flux may see a new run's files before the chain that was written for it, and must then wait.
    """
    unwanted = [marks.ID if stage.get("longLived") else f"{marks.ID} notin ({delivery.variant['id']})"]
    if len(delivery.variant["stages"]) > 1:
        unwanted.append(f"{marks.ROLE} notin ({','.join(stage['roles'])})")
    return [{"target": {"labelSelector": selector}, "patch": _DELETE} for selector in unwanted]


def _kustomization(delivery: Delivery, source: Json, patches: list[Json], wait: bool) -> Json:
    assert delivery.folder
    return {
        "retryInterval": _RETRY,
        "sourceRef": source,
        "path": f"./{delivery.in_repository(delivery.folder)}",
        "patches": patches,
        "prune": True,  # each object says whether it may be pruned
        "deletionPolicy": "Delete" if delivery.cancels else "Orphan",
        "wait": wait,
    }


def _release(delivery: Delivery, source: Json, patches: list[Json], wait: bool) -> Json:
    chart = {
        "chart": f"./{delivery.in_repository(delivery.chart)}",
        "sourceRef": source,
        "valuesFiles": [f"./{delivery.in_repository(delivery.values)}"],
        "reconcileStrategy": "Revision",  # the chart's version never changes
    }
    # Never a remediation: it would uninstall the run, or roll it back.
    action = (
        {"strategy": {"name": "RetryOnFailure", "retryInterval": _RETRY}}
        if wait
        else {"disableWait": True, "disableWaitForJobs": True, "remediation": {"retries": 0}}
    )
    return {
        "chart": {"spec": chart},
        "postRenderers": [{"kustomize": {"patches": patches}}],
        "install": action,
        "upgrade": action,
    }


def flux_objects(delivery: Delivery) -> list[Json]:
    options, stages = delivery.settings.get("flux", {}), delivery.variant["stages"]
    source = {"kind": "GitRepository", "name": "flux-system"} | options.get("source", {})
    api, kind, body = (
        ("kustomize.toolkit.fluxcd.io/v1", "Kustomization", _kustomization)
        if delivery.folder
        else ("helm.toolkit.fluxcd.io/v2", "HelmRelease", _release)
    )
    chain: list[Json] = []
    for stage in stages:
        is_last = stage is stages[-1]
        wait = not is_last or options.get("wait", False)
        # A staging Job's stage is named for the id, so that an earlier run's, which is ready, cannot stand in for it.
        key = "" if stage.get("longLived") else delivery.variant["id"]
        name = delivery.name() if is_last else delivery.name(stage["roles"][0], key)
        spec = present(
            interval=options.get("interval", "10m"),
            timeout=_TIMEOUT,
            serviceAccountName=options.get("serviceAccount"),
            dependsOn=[{"name": before["metadata"]["name"]} for before in chain[-1:]],
            **body(delivery, source, _only(delivery, stage), wait),
            healthCheckExprs=CEL_RULES if wait or delivery.folder else None,
        )
        metadata = delivery.metadata(name, options.get("namespace", "flux-system"))
        chain.append({"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec})
    return chain
