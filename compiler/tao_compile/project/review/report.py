"""Two snapshots, as the report that `diff --json` prints."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from tao_compile.emit.gitops.delivery import DEFAULT_ENVIRONMENT
from tao_compile.project.record import deployed
from tao_compile.project.review.keys import Change
from tao_compile.project.review.snapshots import Snapshot
from tao_compile.project.review.variants import Version, changes_of, shape_of
from tao_compile.project.teardown import teardown_commands
from tao_compile.values import Json, present

STATUSES = ("started", "replaced", "removed", "updated", "not deployed")


class _Slot(NamedTuple):
    """A run in one environment, before and after. A variant that runs nowhere has no environment."""

    run: str
    environment: str | None
    old: Version | None
    new: Version | None

    @property
    def label(self) -> str:
        if self.environment is None:
            return f"{self.run}/{self.new.variant if self.new else ''}"
        return f"{self.run}@{self.environment}" if self.environment else self.run

    @property
    def status(self) -> str:
        if self.environment is None:
            return "not deployed"
        if not self.old or not self.new:
            return "started" if self.new else "removed"
        moves = len({self.old.cluster, self.new.cluster} - {""}) > 1
        return "replaced" if moves or self.old.summary["id"] != self.new.summary["id"] else "updated"

    @property
    def starting(self) -> Json:
        """The summary of the run that starts here; empty if none does."""
        return self.new.summary if self.new and self.status in ("started", "replaced") else {}

    @property
    def differs(self) -> bool:
        return not self.old or not self.new or self._shown(self.old) != self._shown(self.new)

    def _shown(self, version: Version) -> object:
        applied_by = None if self.environment is None else (version.cluster, version.delivery)
        return version.summary | {"inputs": ""}, applied_by


def _versions(record: Json | None) -> dict[str, Version]:
    return {place: Version(record, name, place) for place, name in deployed(record).items()} if record else {}


def _slots(name: str, old: Json | None, new: Json | None) -> Iterator[_Slot]:
    before, after = _versions(old), _versions(new)
    # A run without `deploy` is in the GitOps tool's default environment. With no tool, likely in one that has its id.
    for vague, named in ((before, after), (after, before)):
        if "" in vague and named and "" not in named:
            version = vague.pop("")
            likely = max(named, key=lambda place: named[place].summary["id"] == version.summary["id"])
            vague[DEFAULT_ENVIRONMENT if version.delivery else likely] = version
    for environment in before | after:
        yield _Slot(name, environment, before.get(environment), after.get(environment))
    for variant in new["variants"] if new else ():
        if new and variant not in deployed(new).values():
            earlier = Version(old, variant) if old and variant in old["variants"] else None
            yield _Slot(name, None, earlier, Version(new, variant))


def _start(summary: Json) -> Json:
    """Both frameworks carry on from whatever checkpoint they find in their folder."""
    if summary.get("workload") not in ("tao", "nemo-rl"):
        return {}
    if "resume" in summary or "checkpoint" in summary:
        return {"start": "resumes", "resumesFrom": summary.get("checkpoint") or summary["resume"]}
    if "folder" in summary and summary["id"] not in summary["folder"]:
        return {"start": "resumes if it finds a checkpoint", "resumesFrom": summary["folder"]}
    return {"start": "step 0"}


def _previous(slot: _Slot, old: Json) -> Json:
    lasting = set(old.get("longLived", ())) & set(slot.new.summary.get("longLived", ()) if slot.new else ())
    reused = sum(group["pods"] * group["gpus"] for group in old.get("groups", ()) if lasting and "longLived" in group)
    fate = "cancelled" if old["infra"].get("onReplace") == "cancel" else "left running"
    return {"id": old["id"], "gpus": old["gpus"] - reused, "fate": fate}


def _entry(slot: _Slot) -> Json:
    entry = present(name=slot.label, run=slot.run, environment=slot.environment, status=slot.status)
    if slot.new:
        new = slot.new.summary
        entry |= {"variant": slot.new.variant, "shape": shape_of(new)}
        entry |= {key: new[key] for key in ("id", "gpus", "image", "queue", "profile", "namespace") if key in new}
        if slot.status in ("started", "replaced"):
            entry |= _start(new) | {"groups": new.get("groups", [])}
    if slot.old and slot.status in ("replaced", "removed"):
        entry["previous"] = _previous(slot, slot.old.summary)
    if slot.old and slot.new and slot.status == "updated" and not slot.old.delivery:
        entry |= present(handedTo=slot.new.delivery.get("gitops"))
    return entry


def _shared_folders(slots: list[_Slot]) -> Iterator[Json]:
    leaving: dict[str, list[tuple[_Slot, str]]] = {}
    for slot in slots:
        if slot.old and slot.status in ("replaced", "removed") and "folder" in slot.old.summary:
            leaving.setdefault(slot.old.summary["folder"], []).append((slot, slot.old.summary["id"]))
    for slot in slots:
        new = slot.starting
        for other, old_id in leaving.get(new.get("folder", ""), ()):
            places = {version.cluster or version.environment for version in (slot.new, other.old) if version}
            if len(places) == 1 or "" in places:
                yield {"old": old_id, "new": new["id"], "folder": new["folder"]}


def _empty_resumes(before: Snapshot, slots: list[_Slot]) -> Iterator[Json]:
    """Such as one that names a run which itself resumed, and so never wrote to a folder of its own."""
    earlier = {one["id"]: one for record in before.records.values() for one in record["variants"].values()}
    for slot in slots:
        new = slot.starting
        old = earlier.get(new.get("resume"), {})
        if "folder" in old and old["folder"] != new.get("folder"):
            yield present(run=slot.label, resume=old["id"], folder=old["folder"], first=old.get("resume"))


def _relaunched(slots: list[_Slot]) -> Iterator[str]:
    for slot in slots:
        if slot.old and slot.new and slot.status == "replaced":
            old, new = slot.old.summary, slot.new.summary
            if old["inputs"] == new["inputs"] and old["id"] != new["id"]:
                yield slot.label


def _change(change: Change, runs: list[str]) -> Json:
    def value(text: str) -> Any:
        return json.loads(text, parse_constant=str)  # JSON has no NaN or Infinity

    values = {side: value(text) for side, text in (("old", change.old), ("new", change.new)) if text is not None}
    return {"section": change.section, "key": change.key, **values, "runs": runs}


def _gpus(snapshot: Snapshot) -> int:
    return sum(
        version.summary["gpus"] for record in snapshot.records.values() for version in _versions(record).values()
    )


def report_of(before: Snapshot, after: Snapshot) -> Json:
    slots = [
        slot
        for name in sorted(before.records | after.records)
        if before.records.get(name) is not after.records.get(name)
        for slot in _slots(name, before.records.get(name), after.records.get(name))
        if slot.differs
    ]
    slots.sort(key=lambda slot: STATUSES.index(slot.status))
    pairs = {slot.label: (slot.old, slot.new) for slot in slots if slot.old and slot.new}
    touched: dict[Change, list[str]] = {}
    entries = {slot.label: _entry(slot) for slot in slots}
    for label, changes in zip(pairs, changes_of(before, after, list(pairs.values())), strict=True):
        entries[label]["explained"] = any(change.section != "project" for change in changes)
        for change in dict.fromkeys(changes):
            touched.setdefault(change, []).append(label)
    earlier = [entry["previous"] for entry in entries.values() if "previous" in entry]
    return {
        "gpus": {
            "before": _gpus(before),
            "after": _gpus(after),
            "leftRunning": sum(old["gpus"] for old in earlier if old["fate"] == "left running"),
        },
        "runs": list(entries.values()),
        "unchanged": len(after.records.keys() - {slot.run for slot in slots}),
        "changes": [_change(*item) for item in sorted(touched.items(), key=lambda item: -len(item[1]))],
        "sharedFolders": list(_shared_folders(slots)),
        "emptyResumes": list(_empty_resumes(before, slots)),
        "relaunched": list(_relaunched(slots)),
        "teardown": teardown_commands(before.records.values(), after.records.values()),
    }
