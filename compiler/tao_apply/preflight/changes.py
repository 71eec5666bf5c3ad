"""Compares a source with the cluster: what is applied, what is reused, and what must go first."""

from typing import NamedTuple

from tao_apply.choices import Choices
from tao_apply.kube import Kube
from tao_apply.preflight.finding import Finding, error, warning
from tao_apply.removal import live_runs, users_of, with_belongings
from tao_apply.resources import DIGEST, LONG_LIVED, RECORD, WAVE, Resource
from tao_apply.source import Source
from tao_apply.state import judge

_FIXED = ("RayCluster", "ComputeDomain", "ResourceClaimTemplate")  # an edit is refused, or misses the running pods


class Changes(NamedTuple):
    apply: list[Resource]
    delete: list[Resource]
    stop: list[Resource]  # runs that are in the way
    findings: list[Finding]


def _drifted(made: Resource, old: Resource) -> bool:
    return made.annotations.get(DIGEST) != old.annotations.get(DIGEST)


def _clusters_to_recreate(
    source: Source, live: dict[str, Resource], choices: Choices, changes: Changes
) -> list[Resource]:
    pairs = [(made, live[str(made)]) for made in source.objects if made.long_lived and str(made) in live]
    drifted = [made for made, old in pairs if made.kind in _FIXED and _drifted(made, old)]
    for made, old in pairs:
        if old.owner and old.owner != made.owner and not choices.force and made.kind not in ("Service", "ConfigMap"):
            fix = "Give yours another name, or pass `--force`."
            changes.findings.append(error("owner", f"{made} belongs to {old.owner}", fix))
    if not choices.recreate:
        fix = "Pass `--recreate` to replace it, or give the new one another name."
        changes.findings.extend(error("drift", f"the live {made} is not the one compiled", fix) for made in drifted)
        return []
    roles = {made.role for made in drifted}
    return [old for made, old in pairs if made in drifted or (made.kind == "RayCluster" and made.role in roles)]


def _daemons_in_the_way(kube: Kube, source: Source, choices: Choices, changes: Changes) -> list[Resource]:
    wanted = {made.host: made for made in source.objects if made.is_daemon}
    going = []
    for old in kube.find("RayJob", LONG_LIVED) if wanted else ():
        if not (made := wanted.get(old.host)) or old in changes.delete:
            continue
        status = judge(old)
        if choices.replace or (status.ended and old.name != made.name):
            going.append(old)
        elif old.name != made.name or status.ended:
            problem = f"has ended ({status})" if status.ended else "is not the one compiled"
            fix = "Pass `--replace` to start the compiled one, or `--skip-daemons`."
            changes.findings.append(error("drift", f"the daemon {old} on {old.host} {problem}", fix))
    return going


def _other_runs(kube: Kube, run: Resource | None, edited: list[Resource], choices: Choices, changes: Changes) -> None:
    resume, host = (run.note(RECORD).get("resume"), run.host) if run else (None, None)
    if not (resume or host or changes.delete or edited):
        return
    others = [other for other in live_runs(kube) if not run or other.name != run.name]
    # Clearing a dead daemon away takes nothing from a run.
    lost = [made for made in changes.delete if not (made.is_daemon and judge(made).ended)]
    changes.stop.extend(users_of(lost, others))
    for other in (other for other in others if other not in changes.stop):
        if host and other.host == host and choices.replace:
            changes.stop.append(other)
        elif resume and resume in (other.name, other.note(RECORD).get("resume")):
            message = f"{other.name} is still live, and writes to the folder that this run resumes"
            changes.findings.append(error("resume", message, f"Wait for its end, or `tao-apply cancel {other.name}`."))
        elif host and other.host == host:
            fix = "Pass `--replace` to stop it first."
            changes.findings.append(
                warning("busy", f"{other.name} is still live on {host}, and may hold its GPUs", fix)
            )
    for made in edited:
        for other in (other for other in users_of([made], others) if other not in changes.stop):
            fix = f"Wait for its end, `tao-apply cancel {other.name}`, or give the new one another name."
            changes.findings.append(error("busy", f"changing {made} would restart it under {other.name}", fix))


def compare(kube: Kube, source: Source, live: dict[str, Resource], choices: Choices) -> Changes:
    changes = Changes([], [], [], [])
    changes.delete.extend(with_belongings(kube, _clusters_to_recreate(source, live, choices, changes)))
    changes.delete.extend(with_belongings(kube, _daemons_in_the_way(kube, source, choices, changes)))
    edited = [
        made for made in source.objects if made.kind == "Deployment" and _drifted(made, live.get(str(made), made))
    ]
    _other_runs(kube, source.run, edited, choices, changes)
    for old in live.values():
        if old.deleted:
            changes.findings.append(error("drift", f"{old} is being deleted", "Wait until it has gone."))
        elif (old.role == "stage" and old.kind == "Job" and judge(old).state == "ERROR") or old.finished_pod:
            changes.delete.append(old)
    going = set(map(str, changes.delete))
    for made in source.objects:
        old_one = None if str(made) in going else live.get(str(made))
        if (
            not old_one
            or WAVE not in made.annotations
            or (_drifted(made, old_one) and made.kind not in (*_FIXED, "Pod"))
        ):
            changes.apply.append(made)
        elif made.kind == "Pod" and _drifted(made, old_one):
            fix = "To take the new settings, run `tao-apply dev stop` first."
            changes.findings.append(warning("drift", f"{made} was started with other settings", fix))
    return changes
