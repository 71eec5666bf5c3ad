"""One Argo CD Application for a run. The objects' own sync waves give the start order."""

import posixpath

from tao_compile.emit.gitops.delivery import DEFAULT_ENVIRONMENT, Delivery
from tao_compile.values import Json, dig, present

_THIS_CLUSTER = {"server": "https://kubernetes.default.svc"}
_SCALED = {
    "group": "ray.io",
    "kind": "RayCluster",
    "jqPathExpressions": [".spec.workerGroupSpecs[].replicas", ".spec.workerGroupSpecs[].scaleStrategy"],
}


def _destination(settings: Json, environment: str) -> Json:
    found: Json = dig(settings, ("argocd", "destinations", environment or DEFAULT_ENVIRONMENT), _THIS_CLUSTER)
    return found


def cluster_of(record: Json, environment: str) -> str:
    """Where Argo CD puts a run's environment. Empty under any other tool, since only Argo CD's objects say."""
    if dig(record, "gitopsInputs.gitops") != "argocd":
        return ""
    destination = _destination(record["gitopsInputs"], environment)
    return "in-cluster" if destination == _THIS_CLUSTER else str(destination.get("name") or destination.get("server"))


def _source(delivery: Delivery) -> Json:
    repository = delivery.settings["repository"]
    values = {"valueFiles": [posixpath.relpath(f"/{delivery.values}", f"/{delivery.chart}")]}
    return present(
        repoURL=repository["url"],
        targetRevision=repository.get("revision", "HEAD"),
        path=delivery.in_repository(delivery.folder or delivery.chart),
        helm=None if delivery.folder else values,
    )


def application(delivery: Delivery) -> list[Json]:
    options, scaled = delivery.settings.get("argocd", {}), delivery.variant.get("autoscaling")
    metadata = delivery.metadata(delivery.name(), options.get("namespace", "argocd"))
    if delivery.cancels:  # without it, deleting the Application leaves its objects
        metadata["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    cluster = _destination(delivery.settings, delivery.environment)
    spec = present(
        project=options.get("project", "default"),
        source=_source(delivery),
        destination=cluster | {"namespace": delivery.variant["namespace"]},
        syncPolicy={
            # Each object says whether it may be pruned. Self-healing would restart a cancelled run at once.
            "automated": {"prune": True, "selfHeal": False},
            "syncOptions": ["ServerSideApply=true", *(["RespectIgnoreDifferences=true"] if scaled else [])],
        },
        ignoreDifferences=[_SCALED] if scaled else None,
    )
    return [{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}]
