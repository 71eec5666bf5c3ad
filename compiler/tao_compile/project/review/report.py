"""Two snapshots, as the report that `diff --json` prints."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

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
        return "updated" if self.old.summary["id"] == self.new.summary["id"] else "replaced"


def _versions(record: Json | None) -> dict[str, Version]:
    return {environment: Version(record, name) for environment, name in deployed(record).items()} if record else {}


def _slots(name: str, old: Json | None, new: Json | None) -> Iterator[_Slot]:
    before, after = _versions(old), _versions(new)
    # A run without `deploy` may be in any environment: most likely in one that has its id.
    for vague, named in ((before, after), (after, before)):
        if "" in vague and named and "" not in named:
            version = vague.pop("")
            vague[max(named, key=lambda place: named[place].summary["id"] == version.summary["id"])] = version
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
    return entry


def _shared_folders(slots: list[_Slot]) -> Iterator[Json]:
    leaving: dict[str, list[tuple[_Slot, str]]] = {}
    for slot in slots:
        if slot.old and slot.status in ("replaced", "removed") and "folder" in slot.old.summary:
            leaving.setdefault(slot.old.summary["folder"], []).append((slot, slot.old.summary["id"]))
    for slot in slots:
        new = slot.new.summary if slot.new and slot.status in ("started", "replaced") else {}
        for other, old_id in leaving.get(new.get("folder", ""), ()):
            if slot.environment == other.environment or "" in (slot.environment, other.environment):
                yield {"old": old_id, "new": new["id"], "folder": new["folder"]}


def _change(change: Change, runs: list[str]) -> Json:
    def value(text: str) -> Any:
        return json.loads(text, parse_constant=str)  # JSON has no NaN or Infinity

    values = {side: value(text) for side, text in (("old", change.old), ("new", change.new)) if text is not None}
    return {"section": change.section, "key": change.key, **values, "runs": runs}


def _gpus(snapshot: Snapshot) -> int:
    return sum(
        version.summary["gpus"] for record in snapshot.records.values() for version in _versions(record).values()
    )


def _shown(summary: Json) -> Json:
    return {key: value for key, value in summary.items() if key != "inputs"}


def report_of(before: Snapshot, after: Snapshot) -> Json:
    slots = [
        slot
        for name in sorted(before.records | after.records)
        if before.records.get(name) is not after.records.get(name)
        for slot in _slots(name, before.records.get(name), after.records.get(name))
        if not (slot.old and slot.new) or _shown(slot.old.summary) != _shown(slot.new.summary)
    ]
    slots.sort(key=lambda slot: STATUSES.index(slot.status))
    pairs = {slot.label: (slot.old, slot.new) for slot in slots if slot.old and slot.new}
    touched: dict[Change, list[str]] = {}
    entries = {slot.label: _entry(slot) for slot in slots}
    for label, changes in zip(pairs, changes_of(before, after, list(pairs.values())), strict=True):
        entries[label]["explained"] = bool(changes)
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
        "teardown": teardown_commands(before.records.values(), after.records.values()),
    }
