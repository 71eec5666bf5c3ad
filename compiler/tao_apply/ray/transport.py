"""Two ways to a head's dashboard: a port-forward, or a relay that `kubectl exec` runs in the pod."""

import json
import re
import subprocess
import tempfile
import time
from typing import NamedTuple

from tao_apply.errors import Failure, Forbidden, Unreachable
from tao_apply.kube import Kube
from tao_apply.resources import RAY_CLUSTER, Resource

_UPLOAD_PATIENCE = 10
# The request, with its token, comes on stdin. Without a token, the pod's own is used.
_RELAY = """\
import http.client, json, os, sys
port, method, path, headers = json.loads(sys.stdin.buffer.readline())
saved = os.environ.get("RAY_AUTH_TOKEN_PATH") or os.path.expanduser("~/.ray/auth_token")
token = os.environ.get("RAY_AUTH_TOKEN") or (os.path.exists(saved) and open(saved).read())
if token:
    headers.setdefault("Authorization", "Bearer " + token.strip())
connection = http.client.HTTPConnection("127.0.0.1", port)
connection.request(method, path, sys.stdin.buffer.read() or None, headers)
response = connection.getresponse()
sys.stdout.buffer.write(b"%d\\n" % response.status + response.read())
"""


class Request(NamedTuple):
    method: str
    path: str
    body: bytes
    headers: dict[str, str]


def head_of(kube: Kube, cluster: str) -> Resource:
    pods = kube.find("Pod", f"{RAY_CLUSTER}={cluster},ray.io/node-type=head", "status.phase=Running")
    if head := next((pod for pod in pods if not pod.deleted), None):
        return head
    raise Unreachable(f"RayCluster/{cluster} has no running head", f"See `tao-apply cluster list -n {kube.namespace}`.")


def _dashboard_port(head: Resource) -> int:
    container = head.at("spec.containers")[0]
    started = re.search(r"--dashboard-port[= ](\d+)", " ".join(container.get("args", ())))
    named = (port["containerPort"] for port in container.get("ports", ()) if port.get("name") == "dashboard")
    return int(started[1]) if started else next(named, 8265)


def _refusal(problem: str, other: str) -> Failure:
    if "forbidden" in problem.lower():
        return Forbidden(problem, f"Ask for this permission, or pass `--submitter {other}`.")
    return Unreachable(problem.splitlines()[-1] if problem else "kubectl gave no answer")


class PortForward:
    def __init__(self, kube: Kube, head: Resource, port: int = 0) -> None:
        self.head, self._timeout = head, kube.timeout
        words = ("port-forward", "-n", head.namespace, "--address=127.0.0.1", f"pod/{head.name}")
        # A file, since kubectl prints a line for each connection and would fill a pipe.
        with tempfile.NamedTemporaryFile() as output, open(output.name, "rb") as reader:
            command = kube.command(*words, f"{port or ''}:{_dashboard_port(head)}")
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            deadline, text = time.monotonic() + kube.timeout, ""
            try:
                while not (match := re.search(r"Forwarding from 127\.0\.0\.1:(\d+) ", text)):
                    if self.process.poll() is not None or time.monotonic() > deadline:
                        text += reader.read().decode(errors="replace")
                        if "unable to listen" in text.lower():
                            raise Failure(f"local port {port} is in use", "Free it, or choose another.")
                        raise _refusal(text.strip(), "exec")
                    time.sleep(0.02)
                    text += reader.read().decode(errors="replace")
            except BaseException:
                self.close()
                raise
        self.port = int(match[1])

    def send(self, request: Request) -> tuple[int, bytes]:
        import http.client  # slow to import, and most commands never reach Ray

        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=self._timeout)
        try:
            connection.connect()
            if request.method == "PUT":
                connection.sock.settimeout(self._timeout * _UPLOAD_PATIENCE)
            connection.request(request.method, request.path, request.body or None, request.headers)
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Unreachable(f"the port-forward to {self.head.name} dropped: {error}") from None
        finally:
            connection.close()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Relay:
    def __init__(self, kube: Kube, head: Resource) -> None:
        self.head, self._kube = head, kube

    def send(self, request: Request) -> tuple[int, bytes]:
        head = self.head
        first = json.dumps([_dashboard_port(head), request.method, request.path, request.headers])
        words = ("exec", "-i", "-n", head.namespace, head.name, "-c", head.at("spec.containers")[0]["name"], "--")
        patience = _UPLOAD_PATIENCE if request.method == "PUT" else 1
        stdin = first.encode() + b"\n" + request.body
        result = self._kube.attempt(*words, "python3", "-c", _RELAY, stdin=stdin, patience=patience)
        status, _, body = result.stdout.partition(b"\n")
        if result.returncode or not status.isdigit():
            problem = result.stderr.decode(errors="replace").partition("command terminated")[0]
            raise _refusal(problem.strip(), "portForward")
        return int(status), body

    def close(self) -> None:
        """Each request is a process of its own, so nothing stays open."""
