"""`cancel`: a whole run leaves the cluster, and its record is closed."""

from tao_apply.console import confirm, say
from tao_apply.errors import Failure
from tao_apply.identity import require_own, user_name
from tao_apply.observe import Target, look
from tao_apply.removal import (
    close_record,
    mention_kept,
    objects_of,
    remove,
    side_workloads,
    stop_ray_jobs,
    warn_of_gitops,
)
from tao_apply.resources import ID


def cancel(target: Target, user: str | None, yes: bool, force: bool, timeout: int) -> None:
    kube, name, run = target
    if run and not run.is_run:
        whole = (
            f"tao-apply cancel {run.labels[ID]}"
            if ID in run.labels
            else f"tao-apply cluster down {run.host or run.name}"
        )
        raise Failure(f"{run} is not a run", f"Use `{whole}`.")
    own = objects_of(kube, [name])
    going, kept = side_workloads(kube, name, run)
    if not (own or going or target.record.read()):
        raise Failure(f"there is no {name} in namespace {kube.namespace}", "Give a name from `tao-apply list`.")
    if objects := [*own, *going]:
        require_own(objects, user, force)
        warn_of_gitops(objects)
        confirm(f"delete, in namespace {kube.namespace}", [made for made in objects if not made.is_child], yes)
    if run:
        look(kube, run)  # a run that has ended keeps its own outcome
        stop_ray_jobs(kube, [run])
        kube.delete([run])
    close_record(kube, name, f"canceled by {user_name(user)}")
    remove(kube, objects, timeout, [name])
    say(f"nothing of {name} is left")
    mention_kept(kept)
