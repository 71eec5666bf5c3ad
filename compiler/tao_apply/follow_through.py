"""`--wait`: keeps a run's logs while it lasts, and then makes sure that it has let go of everything."""

from tao_apply.choices import Choices
from tao_apply.console import Wait, say, warn
from tao_apply.errors import Failure
from tao_apply.kube import Kube
from tao_apply.logs import Follower, saving
from tao_apply.observe import Sight, Target, watch
from tao_apply.removal import PATIENCE, await_no_pods, mention_kept, objects_of, remove, side_workloads, stop_ray_jobs
from tao_apply.resources import ID, Resource, gitops_tool

_OPERATOR_SECONDS = 60


def _follow(follower: Follower, sight: Sight) -> None:
    made = sight.workload
    if made and made.kind != "RayJob":
        follower.pods(sight.pods)
    elif made and made.ray_cluster and (made.host or made.at("status.jobStatus")):
        follower.driver(made.ray_cluster, made.ray_job_id)


def _free_gpus(kube: Kube, run: Resource) -> None:
    selectors = [f"{ID}={run.name}"]
    stop_ray_jobs(kube, [run])
    if run.kind == "RayJob" and not run.host:
        try:
            await_no_pods(kube, selectors, Wait(_OPERATOR_SECONDS))
        except Failure:
            warn("KubeRay has not shut the run's cluster down, so it is deleted here")
            remove(kube, [made for made in objects_of(kube, [run.name]) if made.kind == "RayCluster"], ids=[run.name])
    await_no_pods(kube, selectors, Wait(PATIENCE, f"Free its GPUs with `tao-apply cancel {run.name}`."))


def tear_down(kube: Kube, run: Resource) -> None:
    """The run's own object stays: it holds the outcome, and keeps the run from happening twice."""
    if run.at("spec.rayClusterSpec") and (
        not run.at("spec.shutdownAfterJobFinishes") or run.at("spec.ttlSecondsAfterFinished")
    ):
        warn(f"its cluster stays up, as asked, and holds its GPUs. Free them with `tao-apply cancel {run.name}`.")
        return
    _free_gpus(kube, run)
    going, kept = side_workloads(kube, run.name, run)
    own = [made for made in objects_of(kube, [run.name]) if made.name != run.name or made.kind != run.kind]
    remove(kube, [made for made in (*own, *going) if not made.is_child and not gitops_tool(made)])
    say("none of its pods is left running")
    mention_kept(kept)


def see_through(target: Target, choices: Choices, wait: Wait, follow: bool = True) -> int:
    folder = target.record.logs
    with saving(folder) as sink, Follower(target.kube, sink, submitter=choices.submitter) as follower:
        for sight in watch(target, wait):
            wait.show(f"{target.name}: {sight.status}", remind=sight.status.state != "RUNNING")
            if follow or not any(folder.iterdir()):
                _follow(follower, sight)
    say(f"logs are in {folder}")
    if not sight.workload or sight.workload.deleted:
        warn(f"something else deleted the run. `tao-apply cancel {target.name}` frees whatever it has left.")
        return sight.status.exit_status
    try:
        tear_down(target.kube, sight.workload)
    except Failure as failure:
        message = f"the run is {sight.status.state}, but clearing up after it failed: {failure.message}"
        raise Failure(message, failure.fix, sight.status.exit_status or 1) from None
    return sight.status.exit_status
