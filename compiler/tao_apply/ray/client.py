"""The calls of Ray's job API. Each is safe to repeat, so a dropped connection is simply made again."""

import contextlib
import json
import os
import time
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from tao_apply.console import Wait
from tao_apply.errors import Failure, Forbidden, Unreachable
from tao_apply.kube import Kube
from tao_apply.ray.transport import PortForward, Relay, Request, head_of
from tao_apply.redaction import hide
from tao_apply.resources import Json, Resource, dig

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
_TOKEN = "RAY_AUTH_TOKEN"
_STOP_SECONDS = 120


def _tokens(kube: Kube, head: Resource) -> Iterator[str]:
    """The cluster's own first. They are sent only to a dashboard that asks for one."""
    for entry in head.at("spec.containers")[0].get("env", ()):
        if entry["name"] == _TOKEN and (source := dig(entry, "valueFrom.secretKeyRef")):
            with contextlib.suppress(Forbidden):
                yield b64decode(dig(kube.get("Secret", source["name"]), "data", {}).get(source["key"], "")).decode()
    yield os.environ.get(_TOKEN, "")
    saved = Path(os.environ.get(f"{_TOKEN}_PATH") or Path.home() / ".ray/auth_token")
    if saved.is_file():
        yield saved.read_text()


class Ray:
    def __init__(self, kube: Kube, cluster: str, submitter: str | None = None, port: int = 0, tries: int = 6) -> None:
        self._kube, self.cluster, self._submitter, self._port, self._tries = kube, cluster, submitter, port, tries
        self._way: PortForward | Relay | None = None
        self._headers = {"Content-Type": "application/json"}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        way, self._way = self._way, None
        if way:
            way.close()

    def _connect(self) -> PortForward | Relay:
        head = head_of(self._kube, self.cluster)
        try:
            return Relay(self._kube, head) if self._submitter == "exec" else PortForward(self._kube, head, self._port)
        except Forbidden:
            if self._submitter:
                raise
            return Relay(self._kube, head)

    def _send(self, request: Request) -> tuple[int, bytes]:
        way = self._way = self._way or self._connect()
        status, body = way.send(request)
        if status not in (401, 403):
            return status, body
        for token in filter(None, map(str.strip, _tokens(self._kube, way.head))):
            hide(token)
            self._headers["Authorization"] = f"Bearer {token}"
            status, body = way.send(request)
            if status not in (401, 403):
                return status, body
        fix = f"Set {_TOKEN} to the cluster's token, or pass `--submitter exec`."
        raise Failure(f"the dashboard of {self.cluster} wants a token, and took none that was found", fix)

    def _call(self, method: str, path: str, body: bytes = b"", harmless: bytes | None = None) -> Any:
        """The JSON answer; None for 404."""
        for attempt in range(self._tries):
            time.sleep(min(attempt * attempt / 2, 5))
            try:
                status, answer = self._send(Request(method, path, body, self._headers))
            except Unreachable as error:
                self.close()
                problem = error.message
                continue
            if status == 404 or (harmless and harmless in answer):
                return None
            if status < 300:
                return json.loads(answer) if answer.startswith((b"{", b"[")) else {}
            problem = f"{status} {answer.decode(errors='replace').strip().rpartition(chr(10))[2]}"
            if status < 500:
                raise Failure(f"Ray on {self.cluster} answered {problem}")
        raise Unreachable(f"cannot reach Ray on {self.cluster}: {problem}", f"See `tao-apply status {self.cluster}`.")

    def jobs(self) -> list[Json]:
        return [job for job in self._call("GET", "/api/jobs/") or () if job.get("submission_id")]

    def job(self, job_id: str) -> Json | None:
        found: Json | None = self._call("GET", _job(job_id))
        return found

    def log(self, job_id: str) -> str | None:
        text: str | None = dig(self._call("GET", f"{_job(job_id)}/logs"), "logs")
        return text

    def upload(self, name: str, archive: bytes) -> None:
        # Also when Ray has it already: this renews the hold that keeps it until the job starts.
        self._call("PUT", f"/api/packages/gcs/{name}", archive)

    def submit(self, job_id: str, entrypoint: str, runtime_env: Json) -> None:
        body = {"submission_id": job_id, "entrypoint": entrypoint, "runtime_env": runtime_env}
        self._call("POST", "/api/jobs/", json.dumps(body).encode(), harmless=b"already exists")

    def stop(self, job_id: str) -> None:
        self._call("POST", f"{_job(job_id)}/stop")
        for _ in (wait := Wait(_STOP_SECONDS)):
            if dig(self.job(job_id), "status", "STOPPED") in ENDED:
                return
            wait.show(f"stopping Ray job {job_id}")

    def forget(self, job_id: str) -> None:
        """Frees the id of a job that has ended."""
        self._call("DELETE", _job(job_id))


def _job(job_id: str) -> str:
    return f"/api/jobs/{quote(job_id, '')}"
