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

from tao_apply.errors import Failure, redacted
from tao_apply.resources import RECORD, Json, Resource
from tao_apply.state import TERMINAL, Status

_OPENED = r"opened for namespace (\S+) on (\S+)"  # TAO's schema has no field for either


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
    return {"ts": now(), "state": state, "message": redacted(message), "source": source}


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

    def open(self, run: Resource) -> None:
        facts = run.note(RECORD)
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
                "transitions": [
                    _transition("PENDING", f"opened for namespace {run.namespace} on {self._server}", "agent")
                ],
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
            if status and (status.state, redacted(status.message)) != (last["state"], last["message"]):
                changed["transitions"] = [*content["transitions"], _transition(status.state, status.message, source)]
                if status.state in TERMINAL:
                    changed |= {
                        "terminal_state": status.state,
                        "terminal_write_by": source,
                        "err_class": status.err_class,
                    }
            if changed != content:
                write_atomically(self.path, changed)


def records_named(server: str, name: str) -> list[Record]:
    """The record with this id, else those of the run with this name."""
    ids = [name]
    if not Record(server, name).read():
        with contextlib.suppress(FileNotFoundError):
            pattern = re.compile(rf"({re.escape(name)}-[0-9a-f]{{8}})\.json")
            ids = [match[1] for match in map(pattern.fullmatch, sorted(os.listdir(state_folder() / "jobs"))) if match]
    return [record for record in (Record(server, one) for one in ids) if record.read()]
