"""Writes the infra keys by which a profile's pods become the original's."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from tao_compile.project.migrate.view import LIST_KEYS, REQUIRED_DOMAIN
from tao_compile.values import ABSENT, Json, Key, dig, present, put
from tao_compile.well_known import KAI_QUEUE, KAI_SCHEDULER, KAI_TOPOLOGY, KUEUE_QUEUE, OWN_COMMAND

TRAINING = ("kuberay", "training")
_NO_EFFECT = ("launch.attach", "launch.peerWatcher", "submit.kind", "submit.portForward", "submit.devPod")
_QUEUES = {"kai": KAI_QUEUE, "kueue": KUEUE_QUEUE}
_PLACEMENT = ("nodeSelector", "tolerations", "affinity")
_CONTAINERS = {"head": "ray-head", "workers": "ray-worker"}
# The recipe and the profile usually imply these.
OPTIONAL = (
    "kuberay.training.nodes",
    "kuberay.training.segmentSize",
    "resources.training.worker.gpu",
    "scheduler.topology",
)


def without(data: Json, key: Key) -> Json:
    """Also without the maps that this leaves empty."""
    path = tuple(key.split(".")) if isinstance(key, str) else key
    if dig(data, path, ABSENT) is ABSENT:
        return data
    data = put(data, path, ABSENT)
    return without(data, path[:-1]) if path[:-1] and not dig(data, path[:-1]) else data


def _adding(data: Json, key: str, values: Json) -> Json:
    found: Json = put(data, key, dig(data, key, {}) | values) if values else data
    return found


def tidied(infra: Json, long_lived: bool) -> Json:
    """Without what has no effect."""
    for key in _NO_EFFECT:
        infra = without(infra, key)
    if dig(infra, "launch.mode") != "bringup":
        infra = without(infra if long_lived else without(infra, (*TRAINING, "name")), "launch.mode")
    return infra if dig(infra, "launch.env") else without(infra, "launch.env")


def _with_scheduler(infra: Json, pod: Json) -> Json:
    for kind, label in _QUEUES.items():
        queue = dig(pod, ("metadata", "labels", label))
        if queue and (kind == "kueue" or pod["spec"].get("schedulerName") == KAI_SCHEDULER):
            topology = dig(pod, ("metadata", "annotations", KAI_TOPOLOGY))
            infra = without(without(infra, ("labels", label)), (*TRAINING, "labels", label))
            return _adding(infra, "scheduler", present(kind=kind, queue=queue, topology=topology))
    return infra


def outline(infra: Json, cluster: Json, gpus: int) -> Json:
    """The infra file without the training cluster's spec. `cluster` is that cluster's view."""
    workers = cluster["workers"]
    version = dig(infra, (*TRAINING, "spec", "rayVersion"))
    infra = _with_scheduler(put(infra, (*TRAINING, "spec"), ABSENT) | present(rayVersion=version), workers["pod"])
    bound = dig(workers, ("pod", "metadata", "annotations", REQUIRED_DOMAIN))
    shape = {"nodes": workers["count"], "segmentSize": workers["segments"][0] if bound else 1}
    return _adding(_adding(infra, "kuberay.training", shape), "resources.training.worker", {"gpu": gpus})


def _missing(wanted: Json, made: Json, field: str = "") -> Json:
    """What `made` lacks of `wanted`. An item of a named list, other than a container, goes whole."""
    lacking = {}
    for key, value in wanted.items():
        if type(value) is type(made.get(key)) is dict and field not in LIST_KEYS.keys() - {"containers"}:
            if part := _missing(value, made[key], key):
                lacking[key] = part
        elif value != made.get(key):
            lacking[key] = value
    return lacking


def _as_written(node: Any, field: str = "") -> Any:
    if type(node) is not dict:
        return [_as_written(item) for item in node] if type(node) is list else node
    if field in LIST_KEYS:
        return [{LIST_KEYS[field]: name} | _as_written(item) for name, item in node.items()]
    return {key: _as_written(value, key) for key, value in node.items()}


class _Gap:
    """What one generated pod lacks. Each piece is taken out as an infra key is found for it."""

    def __init__(self, wanted: Json, made: Json) -> None:
        (_, self.main), *others = wanted["spec"]["containers"].items()
        made_main = next(iter(made["spec"]["containers"].values()))
        self.container = _missing(self.main | {"name": made_main["name"]}, made_main)
        self.pod = _missing(put(wanted, "spec.containers", dict(others)), made)
        self.spec = self.pod.setdefault("spec", {})
        self.shm = dig(self.main, ("volumeMounts", "/dev/shm", "name"))
        # A profile may start Ray with a script of its own.
        self.container |= {field: [] for field in ("command", "args") if field in made_main and field not in self.main}
        own_command = ("metadata", "annotations", OWN_COMMAND)
        self.keeps_ray_command = dig(made, own_command) and not dig(wanted, own_command)


def _placement(infra: Json, head: _Gap, worker: _Gap) -> Json:
    for_head, for_worker = ({key: gap.spec.pop(key) for key in _PLACEMENT if key in gap.spec} for gap in (head, worker))
    infra = _adding(infra, "placement", for_worker | ({} if for_head == for_worker else {"head": for_head}))
    if worker.spec.get("hostNetwork") and not head.spec.get("hostNetwork"):
        worker.spec.pop("hostNetwork")
        worker.spec.pop("dnsPolicy", None)
        infra = _adding(infra, "networking", {"hostNetwork": True})
    return infra


def _variables(infra: Json, head: _Gap, worker: _Gap) -> Json:
    for name, entry in (head.container.get("env", {}) | worker.container.get("env", {})).items():
        if any(dig(gap.main, ("env", name)) != entry for gap in (head, worker)):
            continue
        if secret := dig(entry, "valueFrom.secretKeyRef"):
            infra = _adding(infra, "launch.secretEnv", {name: secret})
        elif "$" not in entry.get("value", "$"):  # the kubelet expands those
            infra = _adding(infra, "networking.extra_env", {name: entry["value"]})
        else:
            continue
        for gap in (head, worker):
            gap.container.get("env", {}).pop(name, None)
    return infra


def _shared_memory(infra: Json, role: str, gap: _Gap) -> Json:
    volume = dig(gap.spec, ("volumes", gap.shm, "emptyDir"), {})
    if gap.shm != "dshm" or volume.get("medium") != "Memory" or "sizeLimit" not in volume:
        return infra
    del gap.spec["volumes"][gap.shm]
    return _adding(infra, f"resources.training.{role}", {"shm": volume["sizeLimit"]})


def _common(first: Json, second: Json, deeper: Callable[[str], bool] = lambda _field: False) -> Json:
    """Takes what both have out of each."""
    shared = {}
    for key in [key for key in first if key in second]:
        if first[key] == second[key]:
            shared[key] = first.pop(key)
            del second[key]
        elif deeper(key) and type(first[key]) is dict:
            shared[key] = _common(first[key], second[key], deeper if key in ("spec", "metadata") else lambda _: False)
    return {key: value for key, value in shared.items() if value != {}}


def completed(infra: Json, wanted: Json, made: Json) -> Json:
    """`wanted` and `made` are views of the training cluster: the original's, and what `infra` gives."""
    head, worker = (_Gap(deepcopy(wanted[role]["pod"]), made[role]["pod"]) for role in _CONTAINERS)
    infra = _variables(_placement(infra, head, worker), head, worker)
    infra = _shared_memory(_shared_memory(infra, "head", head), "worker", worker)
    # `podTemplate` reaches every pod. A volume that a pod does not mount does no harm there.
    volumes = head.spec.pop("volumes", {}) | worker.spec.pop("volumes", {})
    template = _common(head.pod, worker.pod, lambda field: field in ("spec", "metadata", "labels", "annotations"))
    containers = {"main": _common(head.container, worker.container, lambda field: field in LIST_KEYS)}
    for name, gap in zip(_CONTAINERS.values(), (head, worker), strict=True):
        containers[name] = {key: value for key, value in gap.container.items() if value != {}}
    containers = present(**containers) | dig(template, "spec.containers", {})
    template = _adding(without(template, "spec.containers"), "spec", present(containers=containers, volumes=volumes))
    if worker.keeps_ray_command:
        template = _adding(template, "metadata.annotations", {OWN_COMMAND: "false"})
    return infra | present(podTemplate=_as_written(template))
