"""TAO job-records: one JSON file for each run, replaced atomically under a lock."""

import contextlib
import fcntl
import json
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from tao_apply.errors import Failure
from tao_apply.redaction import redacted
from tao_apply.resources import RECORD, Json, Resource
from tao_apply.state import TERMINAL, Status

_OPENED = r"(?s)opened for namespace (\S+) on (\S+)(?: from (.+))?"  # TAO's schema has no field for these


def state_folder() -> Path:
    folder = Path(os.environ.get("TAO_STATE_DIR") or Path.home() / ".tao")
    if not folder.is_absolute():
        raise Failure(f"TAO_STATE_DIR is `{folder}`, a relative path", "Set it to an absolute path.")
    return folder


def write_atomically(path: Path, content: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with draft.open("w") as file:
        file.write(json.dumps(content, indent=2) + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _transition(state: str, message: str, source: str) -> Json:
    return {"ts": now(), "state": state, "message": message, "source": source}


class Record:
    def __init__(self, server: str, run_id: str) -> None:
        self._server, self.run_id = server, run_id

    @property
    def path(self) -> Path:
        """The same run on a second cluster has a record of its own."""
        first = state_folder() / "jobs" / f"{self.run_id}.json"
        place = self._place(self._load(first))
        if place is None or place[1] == self._server:
            return first
        return first.with_name(f"{self.run_id}.{sha256(self._server.encode()).hexdigest()[:8]}.json")

    @property
    def logs(self) -> Path:
        return state_folder() / "logs" / self.path.stem

    @property
    def namespace(self) -> str | None:
        place = self._place(self.read())
        return place[0] if place else None

    @property
    def origin(self) -> Path | None:
        """The folder or file that was submitted."""
        place = self._place(self.read())
        return Path(place[2]) if place and place[2] else None

    @property
    def spent(self) -> bool:
        """Whether the run was launched, or ended before that."""
        content = self.read()
        return bool(content and (content["backend_ref"] or content["terminal_state"]))

    @staticmethod
    def _place(content: Json | None) -> tuple[str, ...] | None:
        match = re.fullmatch(_OPENED, content["transitions"][0]["message"]) if content else None
        return match.groups() if match else None

    @staticmethod
    def _load(path: Path) -> Json | None:
        try:
            content: Json = json.loads(path.read_bytes())
            _ = content["transitions"][0]["message"], content["terminal_state"], content["backend_ref"]
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError):
            raise Failure(f"{path} is not a job-record", "Repair it, or move it away.") from None
        return content

    def read(self) -> Json | None:
        return self._load(self.path)

    def ending(self) -> Status | None:
        content = self.read()
        if not content or not content["terminal_state"]:
            return None
        message = content["transitions"][-1]["message"]
        return Status(content["terminal_state"], message, err_class=content.get("err_class"))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        state_folder().mkdir(parents=True, exist_ok=True)
        with (state_folder() / "tao-apply.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def open(self, run: Resource, origin: Path | None) -> None:
        facts = run.note(RECORD)
        opened = f"opened for namespace {run.namespace} on {self._server}" + (f" from {origin}" if origin else "")
        with self._locked():
            if self.read():
                return
            content = {
                "schema_version": 1,
                "id": self.path.stem,
                "platform": "kubernetes",
                "backend_ref": None,
                "image": facts.get("image") or "unknown",
                "network_arch": facts["network_arch"],
                "action": facts["action"],
                "results_dir": redacted(facts.get("results_dir") or str(self.logs)),  # such a run leaves only logs
                "storage_tier": facts.get("storage_tier", "A"),
                "upload_excludes": facts.get("upload_excludes", []),
                "submitted_at": now(),
                "transitions": [_transition("PENDING", opened, "agent")],
                "terminal_state": None,
                "terminal_write_by": None,
                "err_class": None,
                "retry_of": facts.get("resume"),
                "redacted": True,
            }
            write_atomically(self.path, content)

    def mark(self, status: Status | None, source: str = "poller", launched: Resource | None = None) -> None:
        """Does nothing to a record that is closed, or that this machine does not have."""
        if not self.read():
            return
        with self._locked():
            content = self.read()
            if not content or content["terminal_state"]:
                return
            changed = content | ({"backend_ref": f"{launched.namespace}/{launched.name}"} if launched else {})
            last = content["transitions"][-1]
            if status and (status.state, message := redacted(status.message)) != (last["state"], last["message"]):
                changed["transitions"] = [*content["transitions"], _transition(status.state, message, source)]
                if status.state in TERMINAL:
                    changed |= {
                        "terminal_state": status.state,
                        "terminal_write_by": source,
                        "err_class": status.err_class,
                    }
            if changed != content:
                write_atomically(self.path, changed)


def _ids(name_pattern: str) -> list[str]:
    pattern = re.compile(rf"({name_pattern}-[0-9a-f]{{8}})\.json")
    with contextlib.suppress(FileNotFoundError):
        return [match[1] for match in map(pattern.fullmatch, sorted(os.listdir(state_folder() / "jobs"))) if match]
    return []


def records_named(server: str, name: str) -> list[Record]:
    """The record with this id, else those of the run with this name."""
    ids = [name] if Record(server, name).read() else _ids(re.escape(name))
    return [record for record in (Record(server, one) for one in ids) if record.read()]


def records_from(server: str, folder: Path) -> list[Record]:
    """Those of the runs that were submitted from within this folder."""
    records = (Record(server, one) for one in _ids("[-a-z0-9]+"))
    return [record for record in records if (origin := record.origin) and origin.is_relative_to(folder)]
