"""Queues and topologies of Kueue, KAI and Volcano. Each accepts a workload that it will never start."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tao_apply.errors import Forbidden
from tao_apply.pod_sets import PodSet
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.preflight.selectors import selects
from tao_apply.quantities import Amounts, amount, amounts, gpus_in, shown, total
from tao_apply.resources import KAI_QUEUE, KUEUE_QUEUE, VOLCANO_QUEUE, Json, Resource, dig

_SMALLER = "Make the run smaller, or choose another `scheduler.queue`."
_KUEUE_LEVELS = [f"kueue.x-k8s.io/podset-{kind}-topology" for kind in ("required", "preferred", "slice-required")]
_KAI_LEVELS = [f"kai.scheduler/topology-{kind}-placement" for kind in ("required", "preferred")]
_KAI_PROTECTED = ("build", "inference")  # the classes of its own that KAI does not preempt


def is_queued(pods: PodSet) -> bool:
    return bool(pods.mark(KUEUE_QUEUE) or pods.mark(KAI_QUEUE)) or pods.spec.get("schedulerName") in (
        "volcano",
        "kai-scheduler",
    )


def flavor_tolerations(scene: Scene) -> list[Json]:
    """Kueue adds these to the pods that it admits."""
    with contextlib.suppress(Forbidden):
        if any(pods.mark(KUEUE_QUEUE) for pods in scene.sets):
            return [one for flavor in scene.kube.find("ResourceFlavor") for one in flavor.at("spec.tolerations", ())]
    return []


def _absent(what: str, name: str, present: Sequence[Resource]) -> Finding:
    choices = ", ".join(sorted(one.name for one in present)[:20])
    fix = f"Choose one of: {choices}." if choices else "There is none. Ask the administrator, or change `scheduler`."
    return error("queue", f"{what} `{name}` does not exist", fix)


def _levels(sets: Sequence[PodSet], marks: Sequence[str], topologies: Sequence[Resource]) -> Iterator[Finding]:
    known = {level["nodeLabel"] for topology in topologies for level in topology.at("spec.levels", ())}
    for level in sorted({pods.mark(mark) or "" for pods in sets for mark in marks} - known - {""}):
        fix = f"Add it to the Topology, or set `nvlink.label` to one of: {', '.join(sorted(known)) or 'none'}."
        yield error("queue", f"the scheduler's topology has no level `{level}`", fix)


def _cluster_queue(queue: Resource, need: Amounts) -> Iterator[Finding]:
    limits: dict[str, float] = defaultdict(float)
    in_cohort = queue.at("spec.cohortName") or queue.at("spec.cohort")
    for group in queue.at("spec.resourceGroups", ()):
        for quota in (quota for flavor in group["flavors"] for quota in flavor["resources"]):
            borrowed = amount(str(quota["borrowingLimit"])) if "borrowingLimit" in quota else float("inf")
            limits[quota["name"]] += amount(str(quota["nominalQuota"])) + (borrowed if in_cohort else 0)
    for name, value in sorted(need.items()):
        if name not in limits and name != "pods":
            # Kueue can be told to ignore a resource, but hardly these.
            finding = error if name in ("cpu", "memory") or name.endswith("/gpu") else warning
            yield finding(
                "queue", f"{queue} does not cover {name}, which the run asks for", "Add it to `coveredResources`."
            )
        elif value > limits.get(name, value):
            most = shown(name, int(limits[name]))
            message = f"the run needs {shown(name, value)}, and {queue} can never grant more than {most}"
            yield error("queue", message, _SMALLER)


def _kueue(scene: Scene, name: str, sets: Sequence[PodSet]) -> Iterator[Finding]:
    kube = scene.kube
    present = kube.find("LocalQueue")
    if not (local := next((one for one in present if one.name == name), None)):
        yield _absent(f"in namespace {kube.namespace}, Kueue's LocalQueue", name, present)
        return
    if not (queue := kube.get("ClusterQueue", local.at("spec.clusterQueue", name))):
        yield error(
            "queue", f"{local} names ClusterQueue/{local.at('spec.clusterQueue')}, which does not exist", "Create it."
        )
        return
    for one in (local, queue):
        if one.at("spec.stopPolicy", "None") != "None" or one.condition("Active", status="False"):
            yield warning("queue", f"{one} admits nothing at present", "Ask its administrator; the run would wait.")
    selector = queue.at("spec.namespaceSelector")
    if selector and (namespace := kube.get("Namespace", kube.namespace)) and not selects(selector, namespace.labels):
        yield error(
            "queue", f"{queue} takes no work from namespace {kube.namespace}", "Change its `namespaceSelector`."
        )
    yield from _cluster_queue(queue, total(sets))
    if any(pods.mark(mark) for pods in sets for mark in _KUEUE_LEVELS):
        yield from _levels(sets, _KUEUE_LEVELS, kube.find("kueue:Topology"))


def _is_protected(pods: PodSet) -> bool:
    stated = pods.mark("kai.scheduler/preemptibility")
    return stated == "non-preemptible" if stated else pods.spec.get("priorityClassName") in _KAI_PROTECTED


def _kai(scene: Scene, name: str, sets: Sequence[PodSet]) -> Iterator[Finding]:
    queues = {one.name: one for one in scene.kube.find("kai:Queue")}
    parents = {one.at("spec.parentQueue") for one in queues.values()}
    leaves = [one for one in queues.values() if one.name not in parents]
    if name in parents and name in queues:
        yield _absent("", name, leaves)._replace(
            message=f"KAI's queue `{name}` has children, and only leaves take work"
        )
    protected = any(map(_is_protected, sets))
    gpus = gpus_in(total(sets))
    seen: set[str] = set()
    while name and name not in seen:
        if not (queue := queues.get(name)):
            yield _absent("KAI's parent queue" if seen else "KAI's queue", name, leaves)
            break
        for field in ("limit", "quota") if protected else ("limit",):
            if 0 <= (most := queue.at(f"spec.resources.gpu.{field}", 0)) < gpus:
                kind = "is not preemptible, " * (field == "quota")
                yield error(
                    "queue",
                    f"the run {kind}needs {gpus} GPUs, and KAI's queue `{name}` has a {field} of {most:g}",
                    _SMALLER,
                )
        seen.add(name)
        name = queue.at("spec.parentQueue")
    if wanted := {pods.mark("kai.scheduler/topology") or "" for pods in sets} - {""}:
        present = scene.kube.find("kai:Topology")
        for topology in sorted(wanted):
            found = [one for one in present if one.name == topology]
            yield from _levels(sets, _KAI_LEVELS, found) if found else [_absent("KAI's Topology", topology, present)]


def _volcano(scene: Scene, name: str, sets: Sequence[PodSet]) -> Iterator[Finding]:
    present = scene.kube.find("volcano:Queue")
    if not (queue := next((one for one in present if one.name == name), None)):
        yield _absent("Volcano's queue", name, present)
        return
    if (state := queue.at("status.state", "Open")) != "Open":
        yield error("queue", f"Volcano's queue `{name}` is {state}", "Open it, or choose another `scheduler.queue`.")
    need = total(sets)
    for resource, most in amounts(queue.at("spec.capability", {})).items():
        if need[resource] > most:
            message = f"the run needs {shown(resource, need[resource])}, and {queue} allows {shown(resource, most)}"
            yield error("queue", message, _SMALLER)


def check(scene: Scene) -> Iterator[Finding]:
    groups = {made.name: dig(made, "spec.queue") for made in scene.objects if made.kind == "PodGroup"}
    by_queue = defaultdict(list)
    for pods in scene.together:
        volcano = pods.mark(VOLCANO_QUEUE) or groups.get(pods.mark("scheduling.k8s.io/group-name") or "")
        for checker, name in ((_kueue, pods.mark(KUEUE_QUEUE)), (_kai, pods.mark(KAI_QUEUE)), (_volcano, volcano)):
            if name:
                by_queue[checker, name].append(pods)
    for (checker, name), sets in by_queue.items():
        yield from checker(scene, name, sets)
