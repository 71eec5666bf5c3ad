"""Whether the nodes can take the run, ever and now, and whether their GPU driver is new enough."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tao_apply.kube import EVERYWHERE
from tao_apply.pod_sets import PodSet
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.preflight.packing import Demand, shortfalls
from tao_apply.preflight.queues import flavor_tolerations, is_queued
from tao_apply.preflight.selectors import attracts, repelling
from tao_apply.quantities import Amounts, amounts, asked, gpus_in
from tao_apply.resources import RAY_CLUSTER, RECORD, Resource, dig

_PASSING = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")  # taints that tell a node's health
_DRIVER_LABELS = ("nvidia.com/cuda.driver-version.major", "nvidia.com/cuda.driver.major")
_DRIVER = 580  # TAO 7 is built on CUDA 13
_SCALING = "If an autoscaler adds such nodes, pass `--skip-check capacity`."


class _Nodes:
    def __init__(self, scene: Scene) -> None:
        self.all = scene.kube.find("Node")
        self._extra = flavor_tolerations(scene)
        self._allowed: dict[str, list[Resource]] = {}

    def taints(self, node: Resource, pods: PodSet) -> list[str]:
        return repelling(node, [*dig(pods.spec, "tolerations", ()), *self._extra])

    def allowed(self, pods: PodSet) -> list[Resource]:
        key = json.dumps(
            [dig(pods.spec, path) for path in ("nodeName", "nodeSelector", "affinity.nodeAffinity", "tolerations")]
        )
        if key not in self._allowed:
            self._allowed[key] = [
                node
                for node in self.all
                if attracts(node, pods.spec) and all(taint.startswith(_PASSING) for taint in self.taints(node, pods))
            ]
        return self._allowed[key]

    def usable(self, pods: PodSet) -> list[Resource]:
        return [
            node
            for node in self.allowed(pods)
            if node.condition("Ready") and not node.at("spec.unschedulable") and not self.taints(node, pods)
        ]

    def empty(self) -> dict[str, Amounts]:
        return {node.name: amounts(node.at("status.allocatable", {})) for node in self.all}


def _nowhere(nodes: _Nodes, pods: PodSet) -> Finding:
    matching = [node for node in nodes.all if attracts(node, pods.spec)]
    if matching:
        found = {taint for node in matching for taint in nodes.taints(node, pods)}
        taints = ", ".join(sorted(taint for taint in found if not taint.startswith(_PASSING)))
        message = f"can never fit: {pods} does not tolerate the taints of its nodes: {taints}"
        return error("capacity", message, "Add them to `placement.tolerations`.")
    selector = ",".join(f"{key}={value}" for key, value in dig(pods.spec, "nodeSelector", {}).items())
    message = f"can never fit: none of {len(nodes.all)} nodes matches the selectors of {pods} {selector}".rstrip()
    return error("capacity", message, f"Correct the profile or `placement`. {_SCALING}")


def _free_now(scene: Scene, nodes: _Nodes) -> dict[str, Amounts]:
    free, leaving = nodes.empty(), {(made.namespace, made.name) for made in scene.leaving}
    for pod in scene.kube.within(EVERYWHERE).find(
        "Pod", fields="spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
    ):
        if (pod.namespace, pod.labels.get(RAY_CLUSTER)) not in leaving:
            free.get(pod.at("spec.nodeName"), Counter()).subtract(asked(pod["spec"]))
    return free


def _fit(scene: Scene, nodes: _Nodes) -> Iterator[Finding]:
    if homeless := {
        pods.workload.name + str(gpus_in(asked(pods.spec))): pods
        for pods in scene.sets
        if pods.size and not nodes.allowed(pods)
    }:
        yield from (_nowhere(nodes, pods) for pods in homeless.values())
        return
    staging = [pods for pods in scene.sets if pods.workload.role == "stage"]
    never = [
        problem
        for sets in (staging, scene.together)
        for problem in shortfalls([Demand(pods, nodes.allowed(pods)) for pods in sets], nodes.empty())
    ]
    for problem in never:
        yield error(
            "capacity", f"can never fit: {problem}", f"Make the run smaller, or choose another profile. {_SCALING}"
        )
    if never:
        return
    for problem in shortfalls([Demand(pods, nodes.usable(pods)) for pods in scene.together], _free_now(scene, nodes)):
        message = f"does not fit now: {problem}"
        if sum(pods.size for pods in scene.together if not is_queued(pods)) > 1:
            fix = f"A partial start would hold GPUs idle. Name a queue under `scheduler`, or submit later. {_SCALING}"
            yield error("capacity", message, fix)
        else:
            yield warning("capacity", message, "None is needed: it waits its turn, and holds no GPUs meanwhile.")


def _driver(run: Resource | None, nodes: Sequence[Resource]) -> Iterator[Finding]:
    facts = run.note(RECORD) if run else {}
    if os.environ.get("TAO_K8S_SKIP_NODE_RUNTIME_CHECK", "") not in ("", "0") or not nodes:
        return
    if re.search(r"/tao-toolkit:[1-6]\.", facts.get("image", "")):
        return
    stated = (next(filter(None, map(node.labels.get, _DRIVER_LABELS)), "") for node in nodes)
    versions = [int(version) for version in stated if version.isdecimal()]
    skip = "set TAO_K8S_SKIP_NODE_RUNTIME_CHECK=1."
    if not versions:
        fix = f"Install GPU Feature Discovery. Or make sure that it is {_DRIVER} or later, and {skip}"
        yield warning("driver", "no node label gives the GPU driver's version", fix)
    elif old := [version for version in versions if version < _DRIVER]:
        is_certain = len(old) == len(nodes) and facts.get("network_arch", "nccl") not in ("nemo-rl", "nccl")
        message = (
            f"{len(old)} of the run's {len(nodes)} nodes have GPU driver {max(old)} or older; CUDA 13 needs {_DRIVER}"
        )
        yield (error if is_certain else warning)(
            "driver", message, f"Upgrade them. If the image has an older CUDA, {skip}"
        )


def check(scene: Scene) -> Iterator[Finding]:
    if not scene.sets:
        return
    nodes = _Nodes(scene)
    with_gpus = {
        node.name: node
        for pods in scene.sets
        if gpus_in(asked(pods.spec))
        for node in nodes.allowed(pods)
        if node.at("status.allocatable", {}).get("nvidia.com/gpu", "0") != "0"
    }
    yield from _driver(scene.run, list(with_gpus.values()))
    if "capacity" not in scene.choices.skip:
        yield from _fit(scene, nodes)
