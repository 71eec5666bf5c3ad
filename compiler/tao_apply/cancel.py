"""`cancel` and `prune`: whole runs leave the cluster, and their records are closed first."""

import json
from pathlib import Path

import click

from tao_apply.console import confirm, say
from tao_apply.errors import Failure
from tao_apply.identity import foreign, project_file, require_own, user_name
from tao_apply.kube import Kube
from tao_apply.observe import Target, look
from tao_apply.records import Record
from tao_apply.removal import (
    close_record,
    mention_kept,
    objects_of,
    remove,
    side_workloads,
    stop_ray_jobs,
    warn_of_gitops,
)
from tao_apply.resources import ID, RUN_KINDS, Resource
from tao_apply.state import judge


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


def _compiled(out: str | None) -> dict[str, str]:
    """The namespace of each id in out/."""
    project = project_file()
    folder = Path(out) if out else project.with_name("out") if project else None
    if not folder or not (folder.is_dir() or (project and not out)):
        raise Failure("there is no tao.yaml here or above", "Run this in a project, or pass `--out FOLDER`.")
    found: dict[str, str] = {}
    for path in folder.glob("*/run.json"):
        try:
            found |= {one["id"]: one["namespace"] for one in json.loads(path.read_bytes())["variants"].values()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Failure(f"{path} is damaged", "Run `tao-compile build`.") from None
    return found


def _holds_nothing(run: Resource) -> bool:
    # A Job that is only about to fail may still have pods.
    return judge(run).ended and not run.at("status.active")


def prune(kube: Kube, out: str | None, dry_run: bool, user: str | None, yes: bool, force: bool, timeout: int) -> None:
    compiled = _compiled(out)
    namespaces = {kube.namespace} if kube.namespace_from == "--namespace" else {*compiled.values()} or {kube.namespace}
    runs = [
        run
        for namespace in sorted(namespaces)
        for run in kube.within(namespace).visible(RUN_KINDS, ID)
        if run.is_run and run.name not in compiled and _holds_nothing(run)
    ]
    if not force and (theirs := {(run.namespace, run.name) for run in foreign(runs, user)}):
        say(f"leaving {len(theirs)} finished runs of other owners; `--force` takes them too")
        runs = [run for run in runs if (run.namespace, run.name) not in theirs]
    lines = [f"{run.namespace}/{run.name} ({judge(run).state})" for run in runs]
    if not runs:
        say("nothing to prune")
    elif dry_run:
        click.echo("\n".join(f"would delete {line}" for line in lines))
    else:
        confirm("delete these finished runs, with their pods' logs", lines, yes)
        for namespace in sorted({run.namespace for run in runs}):
            there, own = kube.within(namespace), [run for run in runs if run.namespace == namespace]
            for run in own:
                Record(kube.server, run.name).mark(judge(run), launched=run)
            remove(there, objects_of(there, [run.name for run in own]), timeout)
        say(f"pruned {len(runs)} runs")
