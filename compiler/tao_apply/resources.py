"""Kubernetes objects, read through the labels and annotations that docs/output.md lists."""

import json
import time
from datetime import datetime
from typing import Any

from tao_apply.errors import Failure

Json = dict[str, Any]

RUN = "tao-compile/run"
ID = "tao-compile/id"
ROLE = "tao-compile/role"
OWNER = "tao-compile/owner"
LONG_LIVED = "tao-compile/long-lived"
WAVE = "tao-compile/wave"
DIGEST = "tao-compile/digest"
RECORD = "tao-compile/record"
SUBMIT = "tao-compile/submit"
UPLOAD = "tao-compile/upload"
STARTED_FOR = "tao-apply/started-for"  # on a side cluster that goes when its runs have ended
RAY_CLUSTER = "ray.io/cluster"
KUEUE_QUEUE = "kueue.x-k8s.io/queue-name"
KAI_QUEUE = "kai.scheduler/queue"
VOLCANO_QUEUE = "volcano.sh/queue-name"

RUN_KINDS = ("Job", "JobSet", "RayJob")
LONG_LIVED_KINDS = ("RayCluster", "Deployment")
WORKLOAD_KINDS = (*RUN_KINDS, *LONG_LIVED_KINDS, "Pod")


def dig(data: Any, path: str, default: Any = None) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return default if data is None else data


def seconds_since(timestamp: str) -> float:
    return time.time() - datetime.fromisoformat(timestamp).timestamp()


class Resource(dict[str, Any]):
    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    def at(self, path: str, default: Any = None) -> Any:
        return dig(self, path, default)

    @property
    def kind(self) -> str:
        return str(self["kind"])

    @property
    def name(self) -> str:
        return str(self["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self["metadata"].get("namespace", ""))

    @property
    def labels(self) -> dict[str, str]:
        return self["metadata"].get("labels") or {}

    @property
    def annotations(self) -> dict[str, str]:
        return self["metadata"].get("annotations") or {}

    @property
    def role(self) -> str:
        return self.labels.get(ROLE, "")

    @property
    def owner(self) -> str | None:
        return self.labels.get(OWNER) or self.labels.get("nrl-k8s/owner")

    @property
    def age(self) -> float:
        return seconds_since(self["metadata"]["creationTimestamp"])

    @property
    def long_lived(self) -> bool:
        return LONG_LIVED in self.labels

    @property
    def deleted(self) -> bool:
        return "deletionTimestamp" in self["metadata"]

    @property
    def is_child(self) -> bool:
        """A RayJob's cluster and a JobSet's Jobs inherit their parent's marks."""
        return any(owner["kind"] in WORKLOAD_KINDS for owner in self.at("metadata.ownerReferences", ()))

    @property
    def is_run(self) -> bool:
        return RECORD in self.annotations and self.kind in RUN_KINDS and not self.is_child

    @property
    def is_daemon(self) -> bool:
        return self.kind == "RayJob" and self.long_lived

    @property
    def host(self) -> str | None:
        """The long-lived cluster on which a RayJob runs."""
        name: str | None = self.at("spec.clusterSelector", {}).get(RAY_CLUSTER)
        return name

    @property
    def ray_cluster(self) -> str | None:
        return self.name if self.kind == "RayCluster" else self.host or self.at("status.rayClusterName")

    @property
    def ray_job_id(self) -> str:
        return str(self.at("status.jobId") or self.at("spec.jobId") or self.name)

    @property
    def finished_pod(self) -> bool:
        return self.at("status.phase") in ("Succeeded", "Failed")

    def note(self, annotation: str) -> Any:
        """An annotation that holds JSON; an empty map if it is absent."""
        try:
            return json.loads(self.annotations.get(annotation, "{}"))
        except ValueError:
            raise Failure(f"{self}: the annotation {annotation} is not JSON", "Compile the run again.") from None

    def condition(self, *types: str, status: str = "True") -> Json | None:
        conditions = self.at("status.conditions", ())
        return next((one for one in conditions if one["type"] in types and one["status"] == status), None)

    def container_statuses(self) -> list[Json]:
        """Of a pod, in start order."""
        return [*self.at("status.initContainerStatuses", ()), *self.at("status.containerStatuses", ())]


def gitops_tool(made: Resource) -> str | None:
    if made.labels.keys() & {"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"}:
        return "Flux"
    managers = (entry.get("manager", "") for entry in made.at("metadata.managedFields", ()))
    tracked = "argocd.argoproj.io/tracking-id" in made.annotations or "argocd.argoproj.io/instance" in made.labels
    return "Argo CD" if tracked or any(name.startswith("argocd") for name in managers) else None
