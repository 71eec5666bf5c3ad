"""The pods that a workload would start: each template, and how many are made from it."""

from collections.abc import Iterable
from typing import NamedTuple

from tao_apply.resources import Json, Resource, dig


class PodSet(NamedTuple):
    workload: Resource
    name: str
    size: int
    template: Json

    def __str__(self) -> str:
        return f"{self.workload} ({self.name})" if self.name else str(self.workload)

    @property
    def spec(self) -> Json:
        return self.template.get("spec") or {}

    @property
    def containers(self) -> list[Json]:
        return [*dig(self.spec, "initContainers", ()), *dig(self.spec, "containers", ())]

    def mark(self, key: str) -> str | None:
        """A label or annotation of the pods, else of their workload."""
        own = (dig(self.template, f"metadata.{part}", {}) for part in ("labels", "annotations"))
        return next((one[key] for one in (*own, self.workload.labels, self.workload.annotations) if key in one), None)


def _ray_pod_sets(made: Resource, cluster: Json) -> list[PodSet]:
    sets = [PodSet(made, "head", 1, dig(cluster, "headGroupSpec.template", {}))]
    for group in cluster.get("workerGroupSpecs") or ():
        replicas = min(max(group.get("replicas", 0), group.get("minReplicas", 0)), group.get("maxReplicas", 2**31))
        sets.append(PodSet(made, group["groupName"], replicas * group.get("numOfHosts", 1), group["template"]))
    return sets


def _job_pod_set(made: Resource, job: Json) -> PodSet:
    annotations = dig(job, "template.metadata.annotations", {})
    template = dig(job, "template.spec.template", {})
    metadata = dig(template, "metadata", {})
    template = template | {"metadata": metadata | {"annotations": annotations | dig(metadata, "annotations", {})}}
    return PodSet(made, job["name"], job.get("replicas", 1) * dig(job, "template.spec.parallelism", 1), template)


def pod_sets(objects: Iterable[Resource]) -> list[PodSet]:
    sets = []
    for made in objects:
        spec = made.at("spec", {})
        if made.kind == "Pod":
            sets.append(PodSet(made, "", 1, made))
        elif made.kind in ("Job", "Deployment"):
            sets.append(PodSet(made, "", spec.get("parallelism", spec.get("replicas", 1)), spec.get("template", {})))
        elif made.kind == "JobSet":
            sets += (_job_pod_set(made, job) for job in spec.get("replicatedJobs", ()))
        elif made.kind == "RayCluster" or "rayClusterSpec" in spec:
            sets += _ray_pod_sets(made, spec.get("rayClusterSpec", spec))
    return sets
