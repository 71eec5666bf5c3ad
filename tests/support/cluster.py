"""A throw-away Kubernetes on loopback, or in private namespaces with one node that runs real pods."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import pytest

from support.needs import program, shared
from support.project import load_all, pod_templates

_SCRIPT = Path(__file__).with_name("cluster.sh")
_CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "openssl")
_NODE = ("containerd", "runc", "busybox", "kubelet", "coredns", "ip", "unshare", "nsenter")
_UNUSED_CRDS = ("kubeflow.org", "kueue.x-k8s.io_workloads")  # large, and nothing that we emit or read


def eventually(look, seconds=90):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (value := look()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.3)
    return value


def _three_free_ports():
    # Below the range that the kernel hands to clients, and apart for each test process.
    for base in range(20000 + os.getpid() % 1000 * 10, 32000, 3):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for port in range(base, base + 3):
                stack.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return base
    raise AssertionError("no free ports")


class Cluster:
    def __init__(self, folder, env):
        self.folder = Path(folder)
        self.env = env
        self._numbers = itertools.count()

    def command(self, *words):
        """A command line that runs with this cluster's kubeconfig, and inside its network if it has one."""
        return ["bash", str(_SCRIPT), "run", str(self.folder), *map(str, words)]

    def kubectl(self, *words, objects=None, check=True):
        stdin = None if objects is None else json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        command = self.command("kubectl", *words, *([] if objects is None else ["-f", "-"]))
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=self.env, timeout=300, check=False
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "-o", "json").stdout)

    def apply(self, objects):
        return self.kubectl("apply", "--server-side", "--validate=strict", objects=objects)

    def namespace(self, name=None):
        """A namespace, new unless named, that is ready for pods."""
        name = name or f"test-{next(self._numbers)}"
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}
        self.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}, account])
        return name

    def assert_accepts(self, objects):
        """A strict server dry run of each object, and of each pod template as a Pod."""
        pods, needed = [], {}
        for made in objects:
            namespace = made["metadata"]["namespace"]
            needed[namespace] = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
            for template in [made] if made["kind"] == "Pod" else pod_templates(made):
                metadata = template.get("metadata", {}) | {"name": f"pod-{len(pods)}", "namespace": namespace}
                pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
                account = {"name": template["spec"].get("serviceAccountName", "default"), "namespace": namespace}
                needed[namespace, account["name"]] = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account}
                if priority := template["spec"].get("priorityClassName"):
                    needed["class", priority, ""] = {
                        "apiVersion": "scheduling.k8s.io/v1",
                        "kind": "PriorityClass",
                        "metadata": {"name": priority},
                        "value": 1,
                    }
        self.apply(list(needed.values()))
        self.kubectl("apply", "--server-side", "--dry-run=server", "--validate=strict", objects=[*objects, *pods])

    def install_crds(self):
        files = [
            path
            for path in sorted(shared("crds").glob("*.yaml"))
            if not any(word in path.name for word in _UNUSED_CRDS)
        ]
        self.kubectl("apply", "--server-side", *(f"--filename={path}" for path in files))
        self._await_crds()

    def install_older_crds(self):
        """1.29 refuses a CEL rule of today's JobSet, for a field that we never set, and one of KAI's Topology."""
        names = ("ray.io_rayjobs", "ray.io_rayclusters", "jobset.x-k8s.io_jobsets")
        crds = [load_all(shared(f"crds/{name}.yaml").read_text())[0] for name in names]
        schema = crds[-1]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        del schema["properties"]["spec"]["properties"]["volumeClaimPolicies"]
        self.apply(crds)
        self._await_crds()

    def _await_crds(self):
        eventually(
            lambda: self.kubectl("wait", "--for=condition=Established", "crd", "--all", check=False).returncode == 0
        )


def _cannot_run_pods():
    if os.geteuid() != 0 or not Path("/sys/fs/cgroup/memory").is_dir():
        return "it takes root and cgroup v1"
    probe = subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"], capture_output=True, check=False)
    return "it may not make namespaces" if probe.returncode else None


@contextlib.contextmanager
def started(*, real=False, programs=None):
    """`programs` is a folder of older servers to use instead of those on PATH."""
    shared("crds")
    if real and (reason := _cannot_run_pods()):
        # The one skip that CI allows.
        warnings.warn(f"REAL PODS ARE NOT TESTED on this machine: {reason}", stacklevel=1)
        pytest.skip(f"this machine cannot start a node: {reason}")
    for name in (*_CONTROL_PLANE, *(_NODE if real else ())):
        program(name)
    env = os.environ | {"PORT_BASE": str(_three_free_ports())}
    servers = env | {"PATH": f"{programs}:{env['PATH']}"} if programs else env
    with tempfile.TemporaryDirectory(prefix="tao-cluster-", ignore_cleanup_errors=True) as folder:
        try:
            verb = "start-real" if real else "start"
            result = subprocess.run(
                ["bash", _SCRIPT, verb, folder], capture_output=True, text=True, env=servers, check=False
            )
            assert result.returncode == 0, result.stderr
            cluster = Cluster(folder, env)
            (cluster.install_older_crds if programs else cluster.install_crds)()
            yield cluster
        finally:
            subprocess.run(["bash", _SCRIPT, "stop", folder], env=env, check=False)
