"""Finds a run by its name, and looks at it: once, or until it ends."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tao_apply.console import Wait
from tao_apply.errors import Failure, Forbidden, Unreachable
from tao_apply.kube import EVERYWHERE, Kube
from tao_apply.records import Record, records_named
from tao_apply.resources import ID, LONG_LIVED_KINDS, RAY_CLUSTER, ROLE, RUN, RUN_KINDS, Resource
from tao_apply.state import Status, judge


class Target(NamedTuple):
    kube: Kube
    name: str
    workload: Resource | None  # None if it is gone, or was never applied

    @property
    def record(self) -> Record:
        return Record(self.kube.server, self.name)


class Sight(NamedTuple):
    workload: Resource | None
    pods: list[Resource]
    status: Status


def _one(name: str, choices: Sequence[str]) -> None:
    if len(choices) > 1:
        listed = ", ".join(choices[:10]) + (", ..." if len(choices) > 10 else "")
        raise Failure(f"`{name}` names {len(choices)} runs", f"Give one of: {listed}.")


def _named(kube: Kube, name: str) -> list[Resource]:
    """Each kind costs a call, and only long-lived objects have a name that ends in no digest."""
    for kinds in (RUN_KINDS, LONG_LIVED_KINDS) if re.search(r"-[0-9a-f]{8}$", name) else (LONG_LIVED_KINDS,):
        with contextlib.suppress(Forbidden):
            if found := [made for made in kube.visible(kinds, ROLE, f"metadata.name={name}") if not made.is_child]:
                return found
    return []


def _search(kube: Kube, name: str, prefer_run: bool) -> Target | None:
    found = _named(kube, name)
    targets = {(made.namespace, made.name): made for made in reversed(found)}
    if not found or (prefer_run and found[0].kind not in RUN_KINDS):  # a long-lived cluster may have its runs' name
        found = [made for made in kube.visible(RUN_KINDS, f"{RUN}={name},{ID}") if not made.is_child]
        found.sort(key=lambda made: made.is_run)
        targets = {(made.namespace, made.labels[ID]): made for made in found} or targets
    _one(name, [f"{one} (-n {namespace})" for namespace, one in sorted(targets)])
    for (namespace, one), made in targets.items():
        return Target(kube.within(namespace), one, made if made.name == one else None)
    return None


def locate(kube: Kube, name: str, anywhere: bool = True, prefer_run: bool = False) -> Target:
    """Looks in the namespace, then where a record says, then in every namespace. `--namespace` ends the search."""
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9._]{0,61}[a-z0-9])?", name):
        raise Failure(f"`{name}` is not a run's name", "Give a name from `tao-apply list`.")
    pinned = kube.namespace_from == "--namespace"
    records = [one for one in records_named(kube.server, name) if not pinned or one.namespace == kube.namespace]
    refusal = None
    for namespace in dict.fromkeys([kube.namespace, *filter(None, (one.namespace for one in records))]):
        try:
            if target := _search(kube.within(namespace), name, prefer_run):
                return target
            refusal = None
        except Forbidden as error:
            refusal = error
    if refusal:
        raise refusal
    if records:
        _one(name, [one.run_id for one in records])
        return Target(kube.within(records[0].namespace or kube.namespace), records[0].run_id, None)
    with contextlib.suppress(Forbidden):
        if not pinned and (target := _search(kube.within(EVERYWHERE), name, prefer_run)):
            if anywhere:
                return target
            there = target.kube.namespace
            raise Failure(f"{name} is in namespace {there}, not {kube.namespace}", f"Pass `-n {there}`.")
    return Target(kube, name, None)


def pod_selector(made: Resource) -> str:
    if made.kind == "Deployment":
        labels = made.at("spec.selector.matchLabels") or {ROLE: made.role}
        return ",".join(f"{key}={value}" for key, value in labels.items())
    if made.ray_cluster:
        return f"{RAY_CLUSTER}={made.ray_cluster}"
    return f"{ID}={made.labels.get(ID, made.name)},{ROLE}={made.role}"


def look(kube: Kube, made: Resource) -> Sight:
    @cache
    def events() -> list[Resource]:
        with contextlib.suppress(Forbidden):
            return kube.find("Event", fields="type=Warning")
        return []

    pods = [made] if made.kind == "Pod" else kube.find("Pod", pod_selector(made))
    status = judge(made, pods, events)
    if made.is_run:
        record = Record(kube.server, made.name)
        record.mark(status, launched=made)
        # The pods that tell why a run failed are soon deleted, and the record remembers.
        if (ending := record.ending()) and ending.state == status.state == "ERROR" and ending.err_class:
            status = status._replace(message=ending.message, err_class=ending.err_class)
    return Sight(made, pods, status)


def _without_workload(target: Target) -> Sight:
    kube, record = target.kube, target.record
    if ending := record.ending():
        return Sight(None, [], ending._replace(message=f"{ending.message} (from its record; it has left the cluster)"))
    for stage in kube.visible(["Job"], f"{ID}={target.name},{ROLE}=stage"):
        _, pods, status = look(kube, stage)
        if status.state == "COMPLETE":
            return Sight(None, pods, Status("PENDING", "its inputs are staged; submit it to start it", "Staged"))
        state = "ERROR" if status.ended else "PENDING"
        return Sight(None, pods, status._replace(state=state, message=f"staging its inputs: {status.message}"))
    content = record.read()
    if content and not content["backend_ref"]:
        message = f"not launched ({content['transitions'][-1]['message']}); a `submit` that ended early can be repeated"
        return Sight(None, [], Status("PENDING", message, "NotLaunched"))
    return Sight(None, [], Status("UNKNOWN", f"there is no {target.name} in namespace {kube.namespace}", "NotFound"))


def sight_of(target: Target) -> Sight:
    return look(target.kube, target.workload) if target.workload else _without_workload(target)


def _refreshed(target: Target) -> Target:
    kube, name, made = target
    if made:
        return target._replace(workload=kube.get(made.kind, name))
    return target._replace(workload=next(iter(kube.visible(RUN_KINDS, ROLE, f"metadata.name={name}")), None))


def watch(target: Target, wait: Wait) -> Iterator[Sight]:
    """Until the run ends or vanishes. An outage of the API server is waited out."""
    for _ in wait:
        try:
            sight = sight_of(target := _refreshed(target))
        except Unreachable as outage:
            wait.show(outage.message)
            continue
        yield sight
        if sight.status.ended or sight.status.state == "UNKNOWN":
            return


def await_state(kube: Kube, made: Resource, state: str, wait: Wait) -> Resource:
    for sight in watch(Target(kube, made.name, made), wait):
        wait.show(f"{made}: {sight.status}")
        if sight.workload and sight.status.state == state:
            return sight.workload
    raise Failure(f"{made}: {sight.status}", f"See `tao-apply logs {made.name} -n {made.namespace}`.")
