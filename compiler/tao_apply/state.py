"""TAO's six states, from a workload and its pods. Nothing here calls the cluster."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tao_apply.pod_sets import pod_sets
from tao_apply.reasons import INFRA, PROGRAM, Cause, Events, latest_warning, queue_of, why_failed, why_waiting
from tao_apply.resources import Json, Resource, seconds_since

TERMINAL = ("COMPLETE", "ERROR", "CANCELED")
_STALL_SECONDS = 300


class Status(NamedTuple):
    state: str
    message: str
    reason: str | None = None
    err_class: str | None = None
    exit_code: int | None = None

    def __str__(self) -> str:
        return f"{self.state}{f' ({self.err_class})' if self.err_class else ''}: {self.message}"

    @property
    def ended(self) -> bool:
        return self.state in TERMINAL

    @property
    def exit_status(self) -> int:
        return 0 if self.state == "COMPLETE" else (self.exit_code or 1) % 256 or 1


def _because(state: str, cause: Cause) -> Status:
    return Status(state, " ".join(cause.message.split()), cause.reason, cause.err_class, cause.exit_code)


def _queued(made: Resource, events: Events) -> Status:
    queue, warned = queue_of(made), latest_warning(events, lambda name: made.name in name)
    message = f"waiting for admission to queue {queue}" if queue else "suspended"
    return Status("PENDING", message + (f": {warned.message}" if warned else ""), "Queue" if queue else "Suspended")


def _starting(made: Resource, pods: Sequence[Resource], events: Events, otherwise: str) -> Status:
    return _because("PENDING", why_waiting(made, pods, events) or Cause("Starting", otherwise))


def _by_pods(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    """`active` counts pending pods too, so the pods themselves decide."""
    wanted = sum(one.size for one in pod_sets([made]))
    started = sum(pod.at("status.phase", "Pending") != "Pending" and not pod.deleted for pod in pods)
    if started >= wanted:
        return Status("RUNNING", f"{wanted} of {wanted} pods started")
    return _starting(made, pods, events, f"{started} of {wanted} pods started")


def _failure(made: Resource, pods: Sequence[Resource], stated: Json, err_class: str | None) -> Status:
    # Ray appends the end of the log, which may hold anything.
    reason, message = stated.get("reason") or "Failed", stated.get("message", "").partition("\n")[0]
    message = message.partition(", last available logs")[0]
    code = re.search(r"exit code (\d+)", message)
    own = Cause(reason, f"{reason}: {message}".rstrip(": "), err_class, int(code[1]) if code else None)
    found = why_failed(pods, made.at("metadata.creationTimestamp", ""))
    is_better = found and (found.err_class == INFRA or made.kind != "RayJob")
    return _because("ERROR", found if found and is_better and "Deadline" not in reason else own)


def _job(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    if made.condition("Complete", "Completed"):
        return Status("COMPLETE", "every pod succeeded")
    if failed := made.condition("Failed", "FailureTarget"):
        return _failure(made, pods, failed, None)
    return _queued(made, events) if made.at("spec.suspend") else _by_pods(made, pods, events)


def _ray_job(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    status = made.at("status", {})
    deployment, job = status.get("jobDeploymentStatus"), status.get("jobStatus")
    if deployment == "ValidationFailed":
        return _failure(made, (), status | {"reason": deployment}, PROGRAM)
    if deployment in ("Complete", "Failed"):
        if job == "STOPPED":
            return Status("CANCELED", "the Ray job was stopped", "Stopped")
        if (deployment, job) == ("Complete", "SUCCEEDED"):
            return Status("COMPLETE", "the Ray job succeeded")
        reason = status.get("reason", "AppFailed")
        return _failure(made, pods, status, {"AppFailed": PROGRAM, "DeadlineExceeded": None}.get(reason, INFRA))
    if made.at("spec.suspend") or deployment in ("Suspending", "Suspended"):
        return _queued(made, events)
    if deployment == "Running" and job not in (None, "", "PENDING"):
        # The GPUs of the workers that did start are held, so one that did not is worth a word.
        trouble = why_waiting(made, pods, tuple)
        return Status("RUNNING", f"the Ray job is {job.lower()}" + (f"; {trouble.message}" if trouble else ""))
    if deployment == "Waiting" and not made.at("spec.jobId"):
        return Status("PENDING", "the cluster is up and waits for its code; `tao-apply submit` uploads it", "Upload")
    ready = made.at("status.rayClusterStatus.stateTransitionTimes.ready")
    if ready and not job and min(seconds_since(ready), made.age) > _STALL_SECONDS:
        return Status("PENDING", "the cluster is ready, but no driver has started; see KubeRay's log", "Stalled")
    waiting = f"KubeRay says {deployment}" if deployment else "KubeRay has not taken it up yet"
    return _starting(made, pods, events, waiting)


def _ray_cluster(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    if made.at("status.state") == "failed":
        return _failure(made, pods, {"message": made.at("status.reason", "")}, INFRA)
    if made.at("spec.suspend"):
        return _queued(made, events)
    if made.condition("HeadPodReady", status="False") is None and (
        made.at("status.state") == "ready"
        or (made.condition("RayClusterProvisioned") and made.condition("HeadPodReady"))
    ):
        workers = (made.at(f"status.{which}WorkerReplicas", 0) for which in ("ready", "desired"))
        return Status("RUNNING", "ready, with {} of {} workers".format(*workers))
    refused = made.condition("ReplicaFailure")
    return _starting(made, pods, events, refused.get("message", "") if refused else "the cluster is not ready yet")


def _deployment(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    wanted = made.at("spec.replicas", 1)
    counts = {made.at(f"status.{field}", 0) for field in ("replicas", "updatedReplicas", "availableReplicas")}
    if made.at("status.observedGeneration") == made.at("metadata.generation") and counts == {wanted}:
        return Status("RUNNING", f"{wanted} of {wanted} pods available")
    return _starting(made, pods, events, f"{made.at('status.availableReplicas', 0)} of {wanted} pods available")


def _pod(made: Resource, pods: Sequence[Resource], events: Events) -> Status:
    if made.finished_pod:
        failed = made.at("status.phase") == "Failed"
        return _failure(made, [made], {}, None) if failed else Status("COMPLETE", "the pod has ended")
    return _by_pods(made, [made], events)


_JUDGES = {
    "Job": _job,
    "JobSet": _job,
    "RayJob": _ray_job,
    "RayCluster": _ray_cluster,
    "Deployment": _deployment,
    "Pod": _pod,
}


def judge(made: Resource, pods: Sequence[Resource] = (), events: Events = tuple) -> Status:
    status = _JUDGES[made.kind](made, pods, events)
    return Status("CANCELED", "it is being deleted") if made.deleted and not status.ended else status
