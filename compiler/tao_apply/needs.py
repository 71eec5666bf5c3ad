"""What pods need to find in their namespace."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tao_apply.pod_sets import PodSet
from tao_apply.resources import Json, dig


class Need(NamedTuple):
    kind: str
    name: str
    key: str | None = None
    use: str = ""  # "pull", or "environment" for the whole of a Secret


def _named(kind: str, source: Json | None, use: str = "") -> Iterator[Need]:
    if source and not source.get("optional"):
        keys = [item["key"] for item in source.get("items") or ()] or [source.get("key")]
        yield from (Need(kind, source.get("name") or source.get("secretName", ""), key, use) for key in keys)


def _of_pod(pods: PodSet) -> Iterator[Need]:
    spec = pods.spec
    yield Need("ServiceAccount", spec.get("serviceAccountName") or "default")
    for secret in spec.get("imagePullSecrets") or ():
        yield from _named("Secret", secret, "pull")
    for volume in spec.get("volumes") or ():
        if claim := dig(volume, "persistentVolumeClaim.claimName"):
            yield Need("PersistentVolumeClaim", claim)
        for source in (volume, *dig(volume, "projected.sources", ())):
            yield from _named("Secret", source.get("secret"))
            yield from _named("ConfigMap", source.get("configMap"))
    for container in pods.containers:
        for kind, prefix in (("Secret", "secret"), ("ConfigMap", "configMap")):
            for entry in container.get("env") or ():
                yield from _named(kind, dig(entry, f"valueFrom.{prefix}KeyRef"))
            for entry in container.get("envFrom") or ():
                yield from _named(kind, entry.get(f"{prefix}Ref"), "environment")
    for claim in spec.get("resourceClaims") or ():
        if name := claim.get("resourceClaimTemplateName"):
            yield Need("ResourceClaimTemplate", name)
        elif name := claim.get("resourceClaimName"):
            yield Need("ResourceClaim", name)


def needs_of(sets: Iterable[PodSet]) -> list[Need]:
    return list(dict.fromkeys(need for pods in sets for need in _of_pod(pods) if need.name))
