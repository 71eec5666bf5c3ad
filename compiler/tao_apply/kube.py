"""kubectl, with a timeout on every call and retries for transient errors."""

import copy
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlencode, urlsplit

from tao_apply.errors import Failure, Forbidden, Unreachable
from tao_apply.resources import Json, Resource, dig

Item = TypeVar("Item")
Result = TypeVar("Result")
EVERYWHERE = ""
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_PAUSES = (0.5, 1, 2)
_TRANSIENT = (
    r"was refused|connection (refused|reset)|Unable to connect to the server(?!: (tls|x509|getting cred))|i/o timeout"
    r"|\((ServiceUnavailable|TooManyRequests|InternalError|Timeout|ServerTimeout)\)|unexpected EOF|http2: "
    r"|etcdserver: (leader|request timed out)"
)
_DRA = tuple(f"resource.k8s.io/{version}" for version in ("v1", "v1beta2", "v1beta1"))
_KUEUE = ("kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1")
# The versions to try for each kind outside the core group. A prefix tells kinds of one name apart.
_APIS = {
    "Job": ("batch/v1",),
    "Deployment": ("apps/v1",),
    "JobSet": ("jobset.x-k8s.io/v1alpha2",),
    "RayJob": ("ray.io/v1",),
    "RayCluster": ("ray.io/v1",),
    "ComputeDomain": ("resource.nvidia.com/v1beta1",),
    "ResourceClaim": _DRA,
    "ResourceClaimTemplate": _DRA,
    "DeviceClass": _DRA,
    "NetworkPolicy": ("networking.k8s.io/v1",),
    "RoleBinding": ("rbac.authorization.k8s.io/v1",),
    "LocalQueue": _KUEUE,
    "ClusterQueue": _KUEUE,
    "ResourceFlavor": _KUEUE,
    "kueue:Topology": _KUEUE,
    "kai:Topology": ("kai.scheduler/v1alpha1",),
    "kai:Queue": ("scheduling.run.ai/v2",),
    "volcano:Queue": ("scheduling.volcano.sh/v1beta1",),
    "PodGroup": ("scheduling.volcano.sh/v1beta1",),
}
_CLUSTER_WIDE = {"Node", "Namespace", "DeviceClass", "ClusterQueue", "ResourceFlavor", "Topology", "Queue"}


def together(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Calls mostly wait for the network, so they overlap."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def _plural(kind: str) -> str:
    name = kind.lower()
    return f"{name[:-1]}ies" if name.endswith("y") else f"{name}es" if name.endswith("s") else f"{name}s"


def api_path(api: str) -> str:
    return f"/apis/{api}" if "/" in api else f"/api/{api}"


def as_list(objects: Iterable[Json]) -> bytes:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}).encode()


def printed(text: bytes) -> list[Resource]:
    """What `-o json` printed: nothing, objects one after another, or a List."""
    rest = text.decode().strip()
    found: list[Resource] = []
    while rest:
        document, end = json.JSONDecoder().raw_decode(rest)
        found += map(Resource, document["items"] if document["kind"] == "List" else [document])
        rest = rest[end:].lstrip()
    return found


def _timeout() -> float:
    text = os.environ.get("TAO_KUBECTL_TIMEOUT") or "60"
    if not re.fullmatch(r"[1-9]\d{0,5}", text):
        raise Failure(f"TAO_KUBECTL_TIMEOUT is `{text}`", "Set it to a number of seconds.")
    return float(text)


class Kube:
    """One cluster, seen from one namespace."""

    def __init__(self, context: str | None = None, namespace: str | None = None) -> None:
        if not shutil.which("kubectl"):
            raise Failure("kubectl is not on PATH", "Install kubectl, within one minor version of the cluster.")
        self.timeout = _timeout()
        self._freshness: dict[str, str] = {}
        self._context = context or os.environ.get("TAO_K8S_CONTEXT")
        self.server, self._prefix, ambient = self._configured()
        choices = (
            (namespace, "--namespace"),
            (os.environ.get("TAO_K8S_NAMESPACE"), "TAO_K8S_NAMESPACE"),
            (ambient, "the kube context"),
            ("default", ""),
        )
        self.namespace, self.namespace_from = next((name, origin) for name, origin in choices if name)

    def _configured(self) -> tuple[str, str, str | None]:
        result = self.attempt("config", "view", "--minify", "-o", "json")
        if not result.returncode:
            config = json.loads(result.stdout)
            url = urlsplit(config["clusters"][0]["cluster"]["server"])
            # `get --raw` drops the path in a server's address, which gateways such as Rancher need.
            prefix = url.path.rstrip("/")
            return url.netloc.rpartition("@")[2] + prefix, prefix, dig(config["contexts"][0], "context.namespace")
        if not self._context and os.environ.get("KUBERNETES_SERVICE_HOST") and _OWN_NAMESPACE.exists():
            return os.environ["KUBERNETES_SERVICE_HOST"], "", _OWN_NAMESPACE.read_text().strip()
        raise Failure(
            f"no cluster is configured: {result.stderr.decode(errors='replace').strip().removeprefix('error: ')}",
            "Set KUBECONFIG, and choose one of `kubectl config get-contexts` with --context or TAO_K8S_CONTEXT.",
        )

    def within(self, namespace: str) -> "Kube":
        other = copy.copy(self)
        other.namespace = namespace
        return other

    def for_display(self) -> "Kube":
        """Lists come from the server's cache, which spares it a scan of etcd. That may lag, so delete nothing by it."""
        other = copy.copy(self)
        other._freshness = {"resourceVersion": "0"}
        return other

    def command(self, *words: str) -> list[str]:
        # No --request-timeout: with it, kubectl ignores a pod's own service account.
        return ["kubectl", *([f"--context={self._context}"] if self._context else []), *words]

    def attempt(self, *words: str, stdin: bytes = b"", patience: int = 1) -> subprocess.CompletedProcess[bytes]:
        """The outcome of a call that reached the cluster. Every call here is safe to repeat."""
        seconds = self.timeout * patience
        for pause in (*_PAUSES, 0):
            try:
                result = subprocess.run(
                    self.command(*words), input=stdin, capture_output=True, timeout=seconds, check=False
                )
                problem = result.stderr.decode(errors="replace").strip()
                if not result.returncode or not re.search(_TRANSIENT, problem):
                    return result
            except subprocess.TimeoutExpired:
                problem = f"no answer within {seconds:g} s"
            time.sleep(pause)
        fix = "Check the network and `kubectl cluster-info`. For a slow cluster, raise TAO_KUBECTL_TIMEOUT."
        raise Unreachable(f"kubectl {words[0]}: {problem.splitlines()[-1]}", fix)

    def run(self, *words: str, stdin: bytes = b"", patience: int = 1) -> bytes:
        return self._checked(self.attempt(*words, stdin=stdin, patience=patience))

    @staticmethod
    def _checked(result: subprocess.CompletedProcess[bytes]) -> bytes:
        problem = result.stderr.decode(errors="replace").strip().removeprefix("error: ")
        if not result.returncode:
            return result.stdout
        if "(Forbidden)" in problem:
            raise Forbidden(problem, "Ask the cluster's administrator for this permission.")
        raise Failure(problem, "Log in to the cluster again." if "logged in" in problem else "")

    def read(self, path: str) -> Json | None:
        """One request, with none of the discovery and re-encoding of a plain `kubectl get`. None if it is absent."""
        result = self.attempt("get", "--raw", self._prefix + path)
        if result.returncode and b"(NotFound)" in result.stderr:
            return None
        document: Json = json.loads(self._checked(result))
        return document

    def _first(self, kind: str, suffix: str) -> Json | None:
        plain = kind.rpartition(":")[2]
        scope = "" if plain in _CLUSTER_WIDE or not self.namespace else f"/namespaces/{quote(self.namespace, '')}"
        paths = (f"{api_path(api)}{scope}/{_plural(plain)}{suffix}" for api in _APIS.get(kind, ("v1",)))
        return next(filter(None, map(self.read, paths)), None)

    def get(self, kind: str, name: str) -> Resource | None:
        found = self._first(kind, f"/{quote(name, '')}")
        return Resource(found) if found else None

    def find(self, kind: str, labels: str = "", fields: str = "") -> list[Resource]:
        """Empty if the cluster has no such kind."""
        found = self._first(kind, "?" + urlencode({"labelSelector": labels, "fieldSelector": fields} | self._freshness))
        if not found:
            return []
        head = {"apiVersion": found["apiVersion"], "kind": kind.rpartition(":")[2]}
        return [Resource(item, **head) for item in found["items"] or ()]

    def visible(self, kinds: Sequence[str], labels: str = "", fields: str = "") -> list[Resource]:
        """Objects of those kinds that this user may list. It is an error if that is none of them."""

        def listed(kind: str) -> list[Resource] | Forbidden:
            try:
                return self.find(kind, labels, fields)
            except Forbidden as refusal:
                return refusal

        answers = together(listed, kinds)
        if isinstance(answers[0], Forbidden) and not any(isinstance(answer, list) for answer in answers):
            raise answers[0]
        return [made for answer in answers if isinstance(answer, list) for made in answer]

    def live(self, objects: Sequence[Resource]) -> dict[str, Resource]:
        """Those of these objects that exist, by `Kind/name`."""
        words = ("get", "--ignore-not-found", "--show-managed-fields", "-o", "json", "-f", "-")
        return {str(made): made for made in printed(self.run(*words, stdin=as_list(objects)))} if objects else {}

    def apply(self, objects: Sequence[Resource]) -> None:
        if objects:
            self.run(*APPLY, stdin=as_list(objects))

    def patch(self, made: Resource, change: Json) -> None:
        words = ("patch", made.kind, made.name, "-n", made.namespace, "--type=merge", "--patch-file=/dev/stdin")
        self.run(*words, stdin=json.dumps(change).encode())

    def delete(self, objects: Sequence[Resource]) -> None:
        stubs = [
            {key: made[key] for key in ("apiVersion", "kind")}
            | {"metadata": {"name": made.name, "namespace": made.namespace}}
            for made in objects
        ]
        batches = [as_list(stubs[start : start + 100]) for start in range(0, len(stubs), 100)]
        remove = partial(self.run, "delete", "--ignore-not-found", "--wait=false", "-f", "-")
        together(lambda batch: remove(stdin=batch), batches)


# The server itself refuses unknown fields in a server-side apply, so kubectl need not download its schemas.
APPLY = ("apply", "--server-side", "--field-manager=tao-apply", "--validate=false", "-f", "-")
