"""Takes runs and long-lived clusters away: workloads first, and what their pods need once those are gone."""

import contextlib
from collections.abc import Sequence

from tao_apply.console import Wait, say, warn
from tao_apply.errors import Failure, Forbidden
from tao_apply.kube import Kube, together
from tao_apply.needs import needs_of
from tao_apply.observe import pod_selector
from tao_apply.pod_sets import pod_sets
from tao_apply.ray.client import ENDED, Ray
from tao_apply.records import Record
from tao_apply.resources import (
    ID,
    LONG_LIVED,
    LONG_LIVED_KINDS,
    RECORD,
    ROLE,
    RUN,
    RUN_KINDS,
    STARTED_FOR,
    WORKLOAD_KINDS,
    Resource,
    gitops_tool,
)
from tao_apply.state import Status, judge

PATIENCE = 300
_SUPPORT_KINDS = ("ConfigMap", "Service", "ComputeDomain", "ResourceClaimTemplate", "PodGroup", "Secret")
_STUCK = "If their node is lost, delete them with `kubectl delete pod --force`. Then repeat this command."


def live_runs(kube: Kube) -> list[Resource]:
    return [made for made in kube.visible(RUN_KINDS, ID) if made.is_run and not judge(made).ended]


def objects_of(kube: Kube, ids: Sequence[str]) -> list[Resource]:
    """What carries these runs' ids. Long-lived and shared objects carry none."""
    wanted, labels = set(ids), f"{ID}={ids[0]}" if len(ids) == 1 else ID
    found = kube.visible((*WORKLOAD_KINDS[:-1], *_SUPPORT_KINDS), labels) if ids else []
    found = [made for made in found if made.labels[ID] in wanted]
    if any(made.kind == "Secret" for made in found):  # other attempts, and other runs, may read the same credentials
        others = [made for made in kube.visible(WORKLOAD_KINDS[:-1], ROLE) if made.labels.get(ID) not in wanted]
        others = [made for made in others if not judge(made).ended]
        needed = {need.name for need in needs_of(pod_sets(others)) if need.kind == "Secret"}
        runs = {made.labels.get(RUN) for made in others}  # one that is staging has yet to name them
        found = [
            made for made in found if made.kind != "Secret" or not (made.name in needed or made.labels.get(RUN) in runs)
        ]
    return found


def _claim_names(workloads: Sequence[Resource]) -> set[str | None]:
    claims = (claim for pods in pod_sets(workloads) for claim in pods.spec.get("resourceClaims", ()))
    return {claim.get("resourceClaimTemplateName") for claim in claims}


def with_belongings(kube: Kube, workloads: Sequence[Resource]) -> list[Resource]:
    """Long-lived workloads with their daemons, Services, files, and the claims that no other uses."""
    if not workloads:
        return []
    everything = kube.visible(("RayJob", *LONG_LIVED_KINDS, *_SUPPORT_KINDS[:-1]), LONG_LIVED)
    clusters = {made.name for made in workloads if made.kind == "RayCluster"}
    chosen = {str(made): made for made in (*workloads, *(made for made in everything if made.host in clusters))}
    claims = _claim_names(workloads) - _claim_names([made for made in everything if str(made) not in chosen])
    names = {(made.name, made.role) for made in chosen.values()}
    support = (made for made in everything if made.kind in _SUPPORT_KINDS)
    return [*chosen.values(), *(made for made in support if made.name in claims or (made.name, made.role) in names)]


def users_of(workloads: Sequence[Resource], runs: Sequence[Resource]) -> list[Resource]:
    names = set(map(str, workloads))
    return [run for run in runs if names & {*run.note(RECORD).get("uses", ()), f"RayCluster/{run.host}"}]


def side_workloads(kube: Kube, run_id: str, run: Resource | None) -> tuple[list[Resource], list[Resource]]:
    """The long-lived workloads of a run: those that go with it, and those that stay."""
    uses = run.note(RECORD).get("uses", ()) if run else ()
    if run and not uses:
        return [], []
    found = kube.visible((*LONG_LIVED_KINDS, "RayJob"), LONG_LIVED)
    related = [made for made in found if str(made) in uses or made.labels.get(STARTED_FOR) == run_id]
    if not related:
        return [], []
    others = [other for other in kube.visible(RUN_KINDS, ID) if other.is_run and other.name != run_id]
    live = [other for other in others if not judge(other).ended]
    launched = {run_id, *(other.name for other in others)}
    going = [
        made
        for made in related
        if (claimant := made.labels.get(STARTED_FOR))
        # Otherwise a submit is waiting for it, and its run is yet to come.
        and (claimant in launched or Record(kube.server, claimant).ending())
        and not users_of([made], live)
    ]
    return with_belongings(kube, going), [made for made in related if made not in going and not made.is_daemon]


def mention_kept(kept: Sequence[Resource]) -> None:
    if kept:
        names = " ".join(made.name for made in kept)
        say(f"Left up, as others may use it. To free it: tao-apply cluster down {names} -n {kept[0].namespace}")


def warn_of_gitops(objects: Sequence[Resource]) -> None:
    for made in objects:
        if made.kind in WORKLOAD_KINDS and not made.is_child and (tool := gitops_tool(made)):
            fix = f"`tao-compile retire {made.labels[RUN]}`" if RUN in made.labels else "a commit"
            warn(f"{tool} applied {made} and will create it again while it is in Git. Take it out first, with {fix}.")


def stop_ray_jobs(kube: Kube, jobs: Sequence[Resource], submitter: str | None = None) -> None:
    """KubeRay does not wait for a deleted RayJob's driver to end, and leaves it running after a deadline."""
    for job in jobs:
        if job.host and job.at("status.jobStatus") not in ENDED:
            try:
                with Ray(kube, job.host, submitter, tries=2) as ray:
                    ray.stop(job.ray_job_id)
            except Failure as error:
                warn(f"left it to KubeRay to stop {job.ray_job_id}: {error.message}")


def close_record(kube: Kube, run_id: str, message: str) -> None:
    Record(kube.server, run_id).mark(Status("CANCELED", message), "agent")


def await_no_pods(kube: Kube, selectors: Sequence[str], wait: Wait) -> None:
    for _ in wait:
        found = together(lambda labels: kube.find("Pod", labels), selectors)
        left = [pod.name for pods in found for pod in pods if not pod.finished_pod]
        if not left:
            return
        wait.show(f"waiting for {len(left)} pods to end, such as {left[0]}")


def remove(kube: Kube, objects: Sequence[Resource], seconds: float = PATIENCE, ids: Sequence[str] = ()) -> None:
    """`ids` are runs whose pods must be gone, even if their workload already is."""
    workloads = [made for made in objects if made.kind in WORKLOAD_KINDS]
    kube.delete(workloads)
    wait = Wait(seconds, _STUCK)
    selectors = {f"{ID}={run_id},{ROLE}" for run_id in ids}
    selectors |= {pod_selector(made) for made in workloads if made.kind in LONG_LIVED_KINDS}
    for run_id in ids:  # the garbage collector does the same, some time later
        with contextlib.suppress(Forbidden):
            kube.delete([pod for pod in kube.find("Pod", f"{ID}={run_id}") if not pod.deleted])
    await_no_pods(kube, sorted(selectors), wait)
    kube.delete([made for made in objects if made.kind not in WORKLOAD_KINDS])
    for _ in wait:
        if not (left := kube.live([made for made in objects if made.at("metadata.finalizers") or made.kind == "Pod"])):
            return
        wait.show(f"waiting for {', '.join(left)} to go")
