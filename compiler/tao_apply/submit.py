"""Preflight, record, apply. Every step can be repeated, so a second submit completes an interrupted one."""

import contextlib
import re
from collections.abc import Sequence

import click

from tao_apply import preflight
from tao_apply.choices import Choices
from tao_apply.console import Wait, confirm, say
from tao_apply.errors import Failure
from tao_apply.follow_through import see_through
from tao_apply.identity import require_own
from tao_apply.kube import Kube
from tao_apply.observe import Target, await_state, look
from tao_apply.preflight.changes import Changes
from tao_apply.ray.client import ENDED, Ray
from tao_apply.ray.jobs import start_hosted, start_interactive
from tao_apply.records import Record
from tao_apply.removal import close_record, remove, stop_ray_jobs, warn_of_gitops
from tao_apply.resources import LONG_LIVED, LONG_LIVED_KINDS, STARTED_FOR, UPLOAD, Resource
from tao_apply.source import Source
from tao_apply.state import Status, judge

_START_SECONDS = 7200
_AGAIN = "To run it again, raise `attempt` in tao.yaml, or pass `--attempt` to `tao-apply run` or `tao-compile render`."


def _stray_jobs(kube: Kube, survey: preflight.Survey, changes: Changes, choices: Choices) -> list[str]:
    """Live Ray jobs on the run's cluster that no RayJob stands for."""
    host = survey.source.run and survey.source.run.host
    cluster = survey.live.get(f"RayCluster/{host}")
    if not (choices.replace and cluster) or judge(cluster).state != "RUNNING":
        return []
    known = {made.ray_job_id for made in (*changes.stop, *kube.find("RayJob", LONG_LIVED))}
    with Ray(kube, cluster.name, choices.submitter) as ray:
        return [
            job["submission_id"]
            for job in ray.jobs()
            if job["status"] not in ENDED and job["submission_id"] not in known
        ]


def _registries(kube: Kube, source: Source) -> list[Resource]:
    """The ConfigMaps in which NeMo-Gym and the trainer find each other. Old addresses would mislead new jobs."""
    scripts = (made.at("data", {}).get("entrypoint.sh", "") for made in source.objects if made.role == "gym-daemon")
    ids = {found for script in scripts for found in re.findall(r"--job-id[= ]+[\"']?([a-z0-9][-a-z0-9.]*)", script)}
    return list(filter(None, (kube.get("ConfigMap", f"nemo-rl-endpoints-{one}") for one in sorted(ids))))


def _make_way(survey: preflight.Survey, changes: Changes, choices: Choices) -> None:
    kube, run = survey.kube, survey.source.run
    strays = _stray_jobs(kube, survey, changes, choices)
    working = [
        made for made in changes.delete if made.kind == "RayCluster" or (made.is_daemon and not judge(made).ended)
    ]
    losses = [*working, *changes.stop]
    if losses or strays:
        hosts = [survey.live[f"RayCluster/{run.host}"]] if strays and run else []
        require_own([*losses, *hosts], choices.user, choices.force)
        warn_of_gitops(losses)
        confirm("stop", [*losses, *(f"Ray job {one}" for one in strays)], choices.yes)
    stop_ray_jobs(kube, [*changes.stop, *changes.delete], choices.submitter)
    if strays and run:
        with Ray(kube, run.host or "", choices.submitter) as ray:
            for job_id in strays:
                ray.stop(job_id)
    for other in changes.stop:
        close_record(kube, other.name, f"replaced by {run.name if run else 'a new cluster'}")
    # A stopped job stays, as a finished run. One whose cluster goes could never say that it ended.
    gone = {made.name for made in changes.delete if made.kind == "RayCluster"}
    lost = [other for other in changes.stop if not other.host or other.host in gone]
    registries = _registries(kube, survey.source) if choices.replace else []
    remove(kube, [*lost, *changes.delete, *registries])


def _claimant(survey: preflight.Survey, made: Resource) -> str | None:
    """The run with which a side cluster goes. One that anybody has asked to stay has none."""
    run, old = survey.source.run, survey.live.get(str(made))
    if made.kind not in LONG_LIVED_KINDS or not run or run.host or (old and STARTED_FOR not in old.labels):
        return None
    return run.name


def _labelled(made: Resource, claimant: str | None) -> Resource:
    if not claimant:
        return made
    return Resource(made, metadata=made["metadata"] | {"labels": made.labels | {STARTED_FOR: claimant}})


def _claim_reused(survey: preflight.Survey, deleted: Sequence[Resource]) -> None:
    """So that the end of an earlier run does not take away what this submit waits for."""
    for old in survey.live.values():
        claimant = _claimant(survey, old)
        if old not in deleted and old.labels.get(STARTED_FOR, claimant) != claimant:
            survey.kube.patch(old, {"metadata": {"labels": {STARTED_FOR: claimant}}})


def _apply(survey: preflight.Survey, changes: Changes, choices: Choices, wait: Wait) -> None:
    kube, run = survey.kube, survey.source.run
    _claim_reused(survey, changes.delete)
    for wave in survey.source.waves():
        if run and (ending := Record(kube.server, run.name).ending()) and ending.state == "CANCELED":
            raise Failure(f"{run.name} was {ending.message} while this submit waited", _AGAIN)
        new = [made for made in wave if made in changes.apply]
        kube.apply([_labelled(made, _claimant(survey, made)) for made in new if not made.host])
        for made in wave:
            if made.host:
                start_hosted(kube, made, None if made in new else survey.live.get(str(made)), choices)
            say(f"{'applied' if made in new else 'reusing'} {made}")
        for made in wave:
            is_needed = choices.until_ready or any(other.host == made.name for other in survey.source.objects)
            if made.kind in (*LONG_LIVED_KINDS, "Pod") and is_needed:
                await_state(kube, made, "RUNNING", wait.bounded(_START_SECONDS))
            elif made.kind == "Job" and made is not run:
                await_state(kube, made, "COMPLETE", wait)


def _already_there(survey: preflight.Survey, record: Record, live: Resource | None, choices: Choices) -> Status:
    if live:
        if not choices.dry_run:
            record.open(live, survey.source.origin)
        status = look(survey.kube, live).status
    else:
        status = record.ending() or Status("UNKNOWN", "it was launched, and has left the cluster")
    say(f"{record.run_id} was submitted before, so nothing changes. It is {status}\n{_AGAIN}")
    return status


def _launch(survey: preflight.Survey, record: Record | None, choices: Choices, wait: Wait) -> None:
    changes = preflight.inspect(survey, choices)
    preflight.require(changes.findings)
    if choices.dry_run:
        for verb, objects in (("stop", changes.stop), ("delete", changes.delete), ("apply", changes.apply)):
            for made in objects:
                click.echo(f"would {verb} {made}")
        return
    _make_way(survey, changes, choices)
    if record and survey.source.run:
        record.open(survey.source.run, survey.source.origin)
    try:
        _apply(survey, changes, choices, wait)
    except Failure as failure:
        if record and not record.ending():
            record.mark(Status("PENDING", f"submit stopped: {failure.message}"), "agent")
            failure.fix += (
                f" Repeat the command to complete it, or free what it holds with `tao-apply cancel {record.run_id}`."
            )
            failure.fix = failure.fix.strip()
        raise


def _submit(ambient: Kube, source: Source, choices: Choices) -> int:
    choices = choices.completed(source)
    run = source.run
    # Read first: a submit beside this one may launch the run just after the survey has missed it.
    is_spent = bool(run and Record(ambient.server, run.name).spent)
    survey = preflight.Survey(ambient, choices.wanted(source))
    kube = survey.kube
    wait = Wait(choices.timeout, "Nothing was stopped. Repeat the command to go on waiting.")
    if not run:
        _launch(survey, None, choices, wait)
        return 0
    record, live = Record(kube.server, run.name), survey.live.get(str(run))
    status = None
    if live or is_spent:
        preflight.require([finding for finding in survey.findings if finding.check == "namespace"])
        status = _already_there(survey, record, live, choices)
    else:
        _launch(survey, record, choices, wait)
    if choices.dry_run:
        return 0
    if status and not live:
        click.echo(run.name, err=choices.wait)
        return status.exit_status
    record.mark(None if status else Status("PENDING", f"applied {run}"), "agent", launched=run)
    if not (status and status.ended):
        if live and run.host:
            start_hosted(kube, run, live, choices)
        elif UPLOAD in run.annotations and not run.host:
            start_interactive(kube, run, choices, wait)
    with contextlib.suppress(BrokenPipeError):
        click.echo(run.name, err=choices.wait)
    if choices.wait:
        return see_through(Target(kube, run.name, run), choices, wait, follow=not (status and status.ended))
    if not status and (held := [made.name for made in source.objects if _claimant(survey, made)]):
        say(f"{', '.join(held)} will outlast the run. Repeat this with `--wait`, or `tao-apply cancel` it at its end.")
    return status.exit_status if status and status.ended else 0


def submit(ambient: Kube, source: Source, choices: Choices) -> int:
    """The exit status: the run's if it is waited for, or is known to have ended."""
    try:
        return _submit(ambient, source, choices)
    except KeyboardInterrupt:
        undo = f"cancel {source.run.name}" if source.run else "cluster down"
        fix = f"Repeat the command to carry on, or use `tao-apply {undo}`."
        raise Failure("interrupted; what was applied keeps running", fix, 130) from None
