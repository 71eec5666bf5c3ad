"""`logs`: decides whose log is meant, and prints it from the cluster or from the saved copy."""

import click

from tao_apply import logs
from tao_apply.console import Wait, say
from tao_apply.errors import Failure
from tao_apply.observe import Sight, Target, sight_of, watch
from tao_apply.ray.client import Ray
from tao_apply.resources import ID, LONG_LIVED, RECORD, ROLE, Resource


def _part(target: Target, role: str | None, source: str) -> Target:
    """The workload whose log is meant: a run has side clusters, and a cluster has a daemon."""
    kube, _, made = target
    if role and not (made and made.role == role):
        uses = made.note(RECORD).get("uses", ()) if made else ()
        found = kube.visible(("Job", "RayCluster", "Deployment", "RayJob"), ROLE)
        parts = {
            one.role: one
            for one in found
            if str(one) in uses or (one.labels.get(ID) == target.name and not one.is_child)
        }
        if not (made := parts.get(role)):
            raise Failure(
                f"{target.name} has no role `{role}`", f"Choose one of: {', '.join(sorted(parts)) or 'none'}."
            )
    if (
        made
        and source in ("auto", "daemon")
        and (made.kind == "RayCluster" or (source == "daemon" and not made.is_daemon))
    ):
        cluster = made.ray_cluster
        daemon = next((one for one in kube.find("RayJob", LONG_LIVED) if cluster and one.host == cluster), None)
        if source == "daemon" and not daemon:
            raise Failure(f"{made} has no daemon", "Leave `--source` out, or name a side cluster with `--role`.")
        made = daemon or made
    if made and source != "auto" and not (made.kind == "RayJob" or (made.kind == "RayCluster" and source != "driver")):
        raise click.UsageError(f"--source {source} does not apply to {made}.")
    return Target(kube, made.name, made) if made else target


def _is_driver(made: Resource | None, source: str) -> bool:
    return bool(made and made.kind == "RayJob" and source in ("auto", "driver", "daemon"))


def _chosen(sight: Sight, source: str) -> list[Resource]:
    return [
        pod for pod in sight.pods if source not in ("head", "worker") or pod.labels.get("ray.io/node-type") == source
    ]


def print_driver(ray: Ray, job_id: str, tail: int) -> bool:
    text = ray.log(job_id)
    for line in logs.lines_of(text or "", tail):
        logs.print_line(logs.DRIVER, line)
    return text is not None


def _print_once(target: Target, sight: Sight, source: str, tail: int, submitter: str | None) -> bool:
    made = sight.workload
    if (
        made
        and made.ray_cluster
        and sight.pods
        and _is_driver(made, source)
        and (made.host or made.at("status.jobStatus"))
    ):
        with Ray(target.kube, made.ray_cluster, submitter, tries=3) as ray:
            if print_driver(ray, made.ray_job_id, tail):
                return True
    return source not in ("driver", "daemon") and logs.print_pods(target.kube, _chosen(sight, source), tail)


def show_logs(target: Target, role: str | None, source: str, tail: int, follow: bool, submitter: str | None) -> None:
    target = _part(target, role, source)
    sight = sight_of(target)
    if follow and not sight.status.ended and sight.status.state != "UNKNOWN":
        with logs.Follower(target.kube, logs.print_line, tail, submitter) as follower:
            for sight in watch(target, wait := Wait()):
                made, _, status = sight
                if follower.broken:
                    return
                if status.state == "PENDING":
                    wait.show(str(status))
                if not _is_driver(made, source):
                    follower.pods(_chosen(sight, source))
                elif made and made.ray_cluster:
                    follower.driver(made.ray_cluster, made.ray_job_id)
        return
    kept = list(logs.saved(target.record.logs)) if source in ("auto", "driver") and sight.status.ended else []
    # When one rank fails the others are deleted, so what `--wait` saved may be the fuller copy.
    is_fuller = len(kept) > len(list(logs.streams(sight.pods)))
    if is_fuller or not _print_once(target, sight, source, tail, submitter):
        if not kept:
            fix = "A Ray run with a workspace keeps driver.log in its folder there." if sight.status.ended else ""
            raise Failure(f"{target.name} has no log here. It is {sight.status}", fix)
        say(f"from the copy in {target.record.logs}")
        for label, text in kept:
            for line in logs.lines_of(text, tail):
                logs.print_line(label, line)
