"""Why pods have not started, or why they failed."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tao_apply.resources import KAI_QUEUE, KUEUE_QUEUE, VOLCANO_QUEUE, Resource, dig

INFRA, PROGRAM = "ERR_INFRA", "ERR_PROGRAM"
Events = Callable[[], Sequence[Resource]]  # a call, because they are seldom needed
_IMAGE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError")
_SUBJECTS = (
    ("PVC", r"persistent ?volume ?claim|volume node affinity|Multi-Attach"),
    ("Claim", r"resource ?claim|allocate all claims|device ?class"),
    ("Secret", r"\bsecret\b"),
    ("Quota", r"exceeded quota|failed quota"),
    ("GPUs", r"Insufficient \S*gpu|enough resources: GPU"),
)


class Cause(NamedTuple):
    reason: str
    message: str
    err_class: str | None = None
    exit_code: int | None = None


def _classified(fallback: str, message: str) -> Cause:
    message = message.partition(" preemption: ")[0].strip()
    return Cause(next((name for name, text in _SUBJECTS if re.search(text, message, re.I)), fallback), message)


def queue_of(made: Resource) -> str | None:
    return next(filter(None, map(made.labels.get, (KUEUE_QUEUE, KAI_QUEUE, VOLCANO_QUEUE))), None)


def latest_warning(events: Events, concerns: Callable[[str], bool]) -> Cause | None:
    about = [event for event in events() if concerns(event.at("involvedObject.name", ""))]
    event = max(about, key=lambda one: one.get("lastTimestamp") or one.get("eventTime") or "", default=None)
    return _classified(event.at("reason", "Warning"), event.at("message", "")) if event else None


def _stated(pod: Resource) -> Iterator[Cause]:
    for container in pod.container_statuses():
        reason, message = dig(container, "state.waiting.reason"), dig(container, "state.waiting.message", "")
        if reason in _IMAGE:
            yield Cause("ImagePull", f"{reason}: cannot pull {container['image']}: {message}")
        elif reason not in (None, "ContainerCreating", "PodInitializing"):
            yield _classified(reason, f"{reason}: {message}")
    if unscheduled := pod.condition("PodScheduled", status="False"):
        gated = unscheduled.get("reason") == "SchedulingGated"
        yield _classified("Queue" if gated else "Unschedulable", unscheduled.get("message", "not scheduled"))


def why_waiting(made: Resource, pods: Sequence[Resource], events: Events) -> Cause | None:
    """The trouble of the first pod that has not started, or else of the workload."""
    waiting = {pod.name: pod for pod in pods if pod.at("status.phase", "Pending") == "Pending"}
    for pod in pods:
        for cause in () if pod.finished_pod else _stated(pod):
            return cause._replace(message=f"{pod.name}: {cause.message}")
    if not waiting:  # Kueue's Workload and KubeRay's cluster have the run's name in theirs
        started = {pod.name for pod in pods}
        return latest_warning(events, lambda name: made.name in name and name not in started)
    for pod in waiting.values():
        if initializing := next((one for one in pod.container_statuses() if dig(one, "state.running")), None):
            return Cause("Initializing", f"{pod.name}: `{initializing['name']}` is still running")
    warned = latest_warning(events, waiting.__contains__)
    if warned and warned.reason != "FailedScheduling" and any(pod.at("spec.nodeName") for pod in waiting.values()):
        return warned
    for pod in (pod for pod in waiting.values() if not pod.at("spec.nodeName")):
        if warned:
            return warned
        if len(pod.at("status.resourceClaimStatuses", ())) < len(claims := pod.at("spec.resourceClaims", ())):
            names = ", ".join(claim.get("resourceClaimTemplateName") or claim["name"] for claim in claims)
            return Cause("Claim", f"{pod.name} waits for its resource claims: {names}")
        if (scheduler := pod.at("spec.schedulerName", "default-scheduler")) != "default-scheduler":
            queue = queue_of(made)
            return Cause("Queue", f"waiting for {scheduler}" + (f" in queue {queue}" if queue else ""))
    return None


def why_failed(pods: Sequence[Resource], since: str) -> Cause | None:
    """Ranks fall together, so this looks for the first, and puts the machine's faults before the program's."""
    causes = []
    for pod in pods:
        if (taken := pod.condition("DisruptionTarget")) or pod.at("status.reason"):
            reason, message = (taken or pod["status"]).get("reason"), (taken or pod["status"]).get("message", "")
            causes.append((1, "", Cause(reason or "Evicted", f"{pod.name}: {reason}: {message}", INFRA)))
        for container in pod.container_statuses():
            ended = dig(container, "state.terminated") or dig(container, "lastState.terminated", {})
            code, when, place = (
                ended.get("exitCode"),
                ended.get("finishedAt") or since,
                f"{pod.name}/{container['name']}",
            )
            if when < since:
                continue
            if ended.get("reason") == "OOMKilled":
                causes.append((0, when, Cause("OOMKilled", f"{place} was OOMKilled; raise its memory", INFRA, code)))
            elif code and not pod.deleted:
                detail = f": {ended['message'].strip()}" if ended.get("reason") == "StartError" else ""
                causes.append((2, when, Cause("Error", f"{place} exited with {code}{detail}", PROGRAM, code)))
    return min(causes, key=lambda one: one[:2])[2] if causes else None
