"""RayJobs and RayClusters."""

from base64 import b64encode
from shlex import quote

from tao_compile.objects.base import Objects, workload
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.values import Json, present

API = "ray.io/v1"


def _worker_group(group: PodGroup) -> Json:
    if group.origin:
        bounds = {"minReplicas": 0, "maxReplicas": 2**31 - 1}  # the server's defaults, which a client's check requires
        return {"groupName": group.name, **bounds, **group.settings, "template": group.template}
    # With all three counts equal, a gang scheduler waits for every pod.
    counts = dict.fromkeys(("replicas", "minReplicas", "maxReplicas"), group.replicas)
    return {
        "groupName": group.name,
        **counts,
        "rayStartParams": {"num-gpus": str(group.gpus)},
        "template": group.template,
    }


def _cluster_spec(unit: Unit) -> Json:
    head = unit.groups[0]
    return {
        **unit.cluster_settings,
        "headGroupSpec": {**head.settings, "template": head.template},
        **present(workerGroupSpecs=[_worker_group(group) for group in unit.workers]),
    }


def ray_cluster(plan: Plan, unit: Unit) -> Objects:
    return {"raycluster": workload(plan, unit, API, "RayCluster", _cluster_spec(unit))}


def ray_job(plan: Plan, unit: Unit) -> Objects:
    return {"rayjob": workload(plan, unit, API, "RayJob", {**unit.settings, "rayClusterSpec": _cluster_spec(unit)})}


def submission(plan: Plan, unit: Unit) -> Objects:
    """Its entrypoint starts as the folder for its files. `packed` makes the command, once the files are final."""
    return {"rayjob": workload(plan, unit, API, "RayJob", {**unit.settings, "entrypoint": unit.files_at})}


def packed(folder: str, files: dict[str, str]) -> str:
    """Running pods cannot mount a new ConfigMap, so the command itself writes the files."""
    writes = (
        f"echo {b64encode(text.encode()).decode()} | base64 -d >{quote(f'{folder}/{name}')}"
        for name, text in files.items()
    )
    return " && ".join([f"mkdir -p {quote(folder)}", *writes, f"exec bash -o pipefail {quote(folder)}/launch.sh"])
