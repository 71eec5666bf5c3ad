"""Drives tao-apply as a user does: a process, with the real kubectl behind a wrapper that notes each call."""

import contextlib
import http.client
import json
import os
import shutil
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import yaml

from support.cluster import eventually
from support.needs import shared
from support.project import load_all

IMAGE = "localhost/busybox:test"
MAIN = (sys.executable, "-c", "from tao_apply.cli import main; main()")
EVERY_KIND = "jobs,rayjobs,rayclusters,jobsets,deployments,pods,services,configmaps,secrets"
_WRAPPER = """\
#!/bin/sh
echo "$$ $*" >>{calls}
{before}
exec {kubectl} "$@"
"""


def thing(api, kind, name, namespace=None, labels=None, **body):
    metadata = {"name": name, "labels": labels or {}} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


class Applier:
    """A project, a namespace and a state folder of its own. dino.yaml and grpo.yaml need no GPUs or volumes."""

    def __init__(self, cluster, project):
        self.cluster, self.project, self.namespace = cluster, project, cluster.namespace()
        self.home = project.root.parent / "home"
        self.state, self.calls = self.home / "state", self.home / "calls"
        (self.home / "bin").mkdir(parents=True)
        self.program = shutil.which("kubectl")
        self.wrap_kubectl("")
        own = {name: value for name, value in cluster.env.items() if not name.startswith(("TAO_K8S", "RAY_", "NRL_"))}
        self.env = own | {
            "PATH": f"{self.home / 'bin'}{os.pathsep}{own['PATH']}",
            "TAO_STATE_DIR": str(self.state),
            "TAO_K8S_NAMESPACE": self.namespace,
            "RAY_AUTH_TOKEN_PATH": str(self.home / "no-token"),
            "LOGNAME": "first.user",
        }
        self.processes, self.made = [], []
        self.infra()
        self.tao("true")
        project.write("grpo.yaml", "defaults: base.yaml\npolicy: {model_name: example/model}\n")

    def close(self):
        for process in self.processes:
            process.terminate()
            process.communicate()
        self.kubectl("delete", "jobs,deployments,pods", "--all", "--wait=false", "--force", "--grace-period=0")
        if self.made:
            self.cluster.kubectl("delete", "--ignore-not-found", "--wait=false", objects=self.made)

    def wrap_kubectl(self, before):
        wrapper = self.home / "bin/kubectl"
        wrapper.write_text(_WRAPPER.format(calls=self.calls, before=before, kubectl=self.program))
        wrapper.chmod(0o755)

    def infra(self, **settings):
        small = {"requests": {"cpu": "1m", "memory": "1Mi"}, "shm": "16Mi"}
        self.project.write("profiles/tiny.yaml", {"defaults": "local", "head": small})
        self.project.write("tao.yaml", {"runs": {"dino": {"recipe": "dino.yaml", "infra": "infra.yaml"}}})
        workspace = {"kind": "hostPath", "hostPath": str(self.home / "work"), "mountPath": "/work"}
        (self.home / "work").mkdir(exist_ok=True)
        base = {"profile": "tiny", "namespace": self.namespace, "image": IMAGE, "workspace": workspace}
        self.project.write("infra.yaml", {key: value for key, value in (base | settings).items() if value is not None})

    def tao(self, script, nodes=1, gpus=1):
        action = {"model": "dino", "action": "train", "nodes": nodes, "gpus": gpus, "command": script}
        self.project.write("dino.yaml", {"tao": action, "train": {"num_epochs": 1}})

    def render(self, recipe="dino.yaml", *arguments):
        """Writes run.yaml, and gives its objects."""
        text = self.project.run("render", recipe, "--infra", "infra.yaml", *arguments, status=0).stdout
        self.project.write("run.yaml", text.encode())
        return load_all(text)

    def placed(self, recipe="dino.yaml", *arguments):
        """Applies a run as a GitOps tool would, and gives its last object."""
        objects = self.render(recipe, *arguments)
        self.cluster.apply(objects)
        return objects[-1]

    def start(self, *words, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = self.cluster.command(*MAIN, *words)
        self.processes.append(subprocess.Popen(command, cwd=self.project.root, env=self.env | env, text=True, **pipes))
        return self.processes[-1]

    def finish(self, process, status=0, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout=240)
        self.processes.remove(process)
        assert "Traceback" not in stderr, stderr
        assert status in (None, process.returncode), f"{process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *words, status=0, stdin="", **env):
        return self.finish(self.start(*words, **env), status, stdin)

    def json(self, *words, status=0, **env):
        return json.loads(self(*words, "--json", status=status, **env).stdout)

    def until(self, name, **wanted):
        """The status, once it has these values."""
        seen = {}
        try:
            eventually(lambda: seen.update(self.json("status", name, status=None)) or wanted.items() <= seen.items())
        except AssertionError as error:
            raise AssertionError(f"{seen} never had {wanted}") from error
        return seen

    def findings(self, *arguments, severity="error", **env):
        found = self.json("preflight", "run.yaml", *arguments, status=None, **env)
        assert all(one["fix"] for one in found)
        return "\n".join(f"{one['check']}: {one['message']}" for one in found if one["severity"] == severity)

    def kubectl(self, *words, **options):
        return self.cluster.kubectl("-n", self.namespace, *words, **options)

    def get(self, *words):
        return self.cluster.get("-n", self.namespace, *words)

    def names(self, kinds=EVERY_KIND):
        found = {f"{one['kind']}/{one['metadata']['name']}" for one in self.get(kinds)["items"]}
        return found - {"ConfigMap/kube-root-ca.crt"}

    def add(self, *objects):
        """Objects outside the namespace are removed when the test ends."""
        self.made += [made for made in objects if "namespace" not in made["metadata"]]
        self.cluster.kubectl("create", "--validate=false", objects=objects)

    def fake_node(self, number=0, gpus=4, labels=None, taints=()):
        """Only this test's pods tolerate it."""
        size = {"cpu": "200", "memory": "1000Gi", "pods": "100", "nvidia.com/gpu": str(gpus)}
        status = {"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]}
        spec = {"taints": [{"key": "applier", "value": self.namespace, "effect": "NoSchedule"}, *taints]}
        labels = {"applier": self.namespace, "nvidia.com/cuda.driver-version.major": "580"} | (labels or {})
        return thing("v1", "Node", f"applier-{self.namespace}-{number}", labels=labels, spec=spec, status=status)

    def on_fake_nodes(self, nodes, profile=None, **settings):
        """Runs ask for the GPUs of these nodes, and for no others."""
        own = {"nodeSelector": {"applier": self.namespace}, "tolerations": [{"key": "applier", "operator": "Exists"}]}
        self.infra(profile="fake", podTemplate={"spec": own}, **settings)
        self.project.write("profiles/fake.yaml", {"gpus": 4} | (profile or {}))
        if nodes:
            self.add(*nodes)
            eventually(lambda: "not-ready" not in str(self.cluster.get("nodes", "-l", f"applier={self.namespace}")))

    def set_status(self, kind, name, **status):
        self.kubectl("patch", kind, name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))

    def pods(self, count=1):
        return eventually(lambda: len(found := self.get("pods")["items"]) >= count and found)

    def records(self):
        schema = json.loads(shared("corpus/tao/_artifacts/job_record.schema.json").read_text())
        records = [json.loads(path.read_text()) for path in sorted(self.state.glob("jobs/*.json"))]
        for record in records:
            jsonschema.validate(record, schema)
            assert record["transitions"][0]["state"] == "PENDING"
        return records


def name_of(made):
    return made["metadata"]["name"]


def read_until(stream, text):
    """What a process prints, up to the first line that holds the text."""
    lines = []
    for line in stream:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"it ended without `{text}`: {''.join(lines)}")


def drop_connections(applier, marker):
    """Ends the kubectl processes that this test's tao-apply started with such an argument, and still has."""
    parents, dropped = {str(process.pid) for process in applier.processes}, 0
    for line in applier.calls.read_text().splitlines():
        pid = line.partition(" ")[0]
        if marker in line and pid.isdigit() and os.path.exists(stat := f"/proc/{pid}/stat"):
            with open(stat) as file:
                if file.read().rpartition(") ")[2].split()[1] in parents:
                    os.kill(int(pid), 9)
                    dropped += 1
    return dropped


def create_quickly(cluster, path, objects):
    """Straight to the test's API server, since kubectl limits its rate."""
    config = yaml.safe_load((cluster.folder / "kubeconfig").read_text())
    address = config["clusters"][0]["cluster"]["server"].removeprefix("https://")
    headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}", "Content-Type": "application/json"}
    trust = ssl.create_default_context(cafile=cluster.folder / "tls.crt")

    def create(share):
        with contextlib.closing(http.client.HTTPSConnection(address, context=trust)) as connection:
            for made in share:
                connection.request("POST", path, json.dumps(made), headers)
                response = connection.getresponse()
                assert (response.read(), response.status)[1] == 201

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, (objects[start::8] for start in range(8))))
