"""Compiled runs on the node that runs real pods, with a folder of the host as their workspace."""

import contextlib
import copy
import json
import subprocess
from pathlib import Path

from support.cluster import eventually
from support.needs import pod_python, program
from support.project import Project
from support.tools import output_of

BUSYBOX = "localhost/busybox:test"
NODE_ADDRESS = "10.88.0.1"  # exists only in the node's private network
WORKSPACE = "/mnt/work"
PATIENCE = 240  # seconds; many pods start at once
ENDS = ("Complete", "Failed")


def host_mounts(paths, env=None):
    """A `podTemplate` that shows these paths of the host, by mount path, in each pod's first container."""
    named = {f"host-{index}": pair for index, pair in enumerate(paths.items())}
    main = {
        "name": "main",
        "volumeMounts": [{"name": name, "mountPath": at, "readOnly": True} for name, (at, _) in named.items()],
        "env": [{"name": name, "value": value} for name, value in (env or {}).items()],
    }
    volumes = [{"name": name, "hostPath": {"path": str(Path(path).resolve())}} for name, (_, path) in named.items()]
    return {"spec": {"containers": [main], "volumes": volumes}}


def with_rclone():
    """rclone needs no library, but some builds of it still name the loader."""
    loaders = {str(path): path for folder in ("/lib", "/lib64") for path in sorted(Path(folder).glob("ld-linux*"))}
    return host_mounts({"/bin/rclone": program("rclone"), **loaders})


def with_python():
    """Turns busybox into a training image: the host's programs, and a Python with PyTorch and Ray."""
    venv = pod_python()
    interpreter = (venv / "bin/python3").resolve().parents[1]
    folders = [folder for folder in ("/usr", "/bin", "/lib", "/lib64") if Path(folder).exists()]
    folders += [str(folder) for folder in (venv, interpreter) if not folder.is_relative_to("/usr")]
    env = {"PATH": f"{venv}/bin:/usr/bin:/bin", "HOME": "/tmp", "USER": "test"}
    return host_mounts({folder: folder for folder in folders}, env)


@contextlib.contextmanager
def serving(node, *command):
    """A server in the node's private network."""
    with subprocess.Popen(node.command(*command), env=node.env, stderr=subprocess.DEVNULL) as server:
        try:
            yield
        finally:
            server.kill()


class Run:
    def __init__(self, site, objects):
        self.site, self.node, self.objects = site, site.node, objects
        self.main = objects[-1]
        self.id = self.main["metadata"]["name"]
        self.folder = site.volume / "runs" / self.id

    def apply(self):
        self.node.apply(self.objects)
        return self

    def pods(self, role=None):
        """By rank."""
        role = role or self.main["metadata"]["labels"]["tao-compile/role"]
        selector = f"tao-compile/id={self.id},tao-compile/role={role}"
        found = self.node.get("pods", "-n", self.site.namespace, "-l", selector)["items"]
        return sorted(found, key=lambda pod: pod["spec"].get("hostname", ""))

    def log(self, rank=None, container=None):
        index = "" if rank is None else f",batch.kubernetes.io/job-completion-index={rank}"
        which = ["-l", f"tao-compile/id={self.id}{index}", *(["-c", container] if container else [])]
        return self.site.kubectl("logs", *which, "--tail=-1", check=False).stdout

    def await_log(self, text, **which):
        eventually(lambda: text in self.log(**which), PATIENCE)

    def outcome(self, job=None):
        """`Complete` or `Failed`, once the Job has ended. A watch leaves the processor to the pods."""
        words = ("get", "job", job or self.id, "-n", self.site.namespace, "--watch", f"--request-timeout={PATIENCE}s")
        command = self.node.command("kubectl", *words, '--output=jsonpath={.status.conditions[*].type}{"\\n"}')
        with subprocess.Popen(command, env=self.node.env, stdout=subprocess.PIPE, text=True) as watch:
            ended = next((word for line in watch.stdout for word in line.split() if word in ENDS), None)
            watch.kill()
        assert ended, self.site.kubectl("describe", "pods", "-l", f"tao-compile/id={self.id}").stdout
        return ended

    def assert_completes(self, job=None):
        assert self.outcome(job) == "Complete", self.all_logs()

    def all_logs(self):
        every = ("--all-containers", "--ignore-errors", "--prefix", "--tail=60")
        return self.site.kubectl("logs", "-l", f"tao-compile/id={self.id}", *every, check=False).stdout

    def read(self, name):
        return (self.folder / name).read_bytes().decode()


class Site:
    """A namespace with the claim `workspace`, and a project that compiles for it."""

    def __init__(self, node, root):
        self.node, self.namespace = node, node.namespace()
        # A bridge takes its address from its ports, and each change cuts running pods off for up to a minute.
        output_of(*node.command("ip", "link", "set", "cni0", "address", "02:00:0a:58:00:01"), env=node.env)
        self.project, self.volume = Project(root / "project"), root / "volume"
        self.volume.mkdir(mode=0o777)
        self.volume.chmod(0o777)
        shared = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        size, owner = {"storage": "1Gi"}, {"name": "workspace", "namespace": self.namespace}
        volume = shared | {"capacity": size, "hostPath": {"path": str(self.volume)}, "claimRef": owner}
        claim = shared | {"resources": {"requests": size}, "volumeName": self.namespace}
        node.apply(
            [
                {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": self.namespace}, "spec": volume},
                {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": owner, "spec": claim},
            ]
        )

    def kubectl(self, *words, **options):
        return self.node.kubectl("-n", self.namespace, *words, **options)

    def secret(self, name, **values):
        self.kubectl(
            "apply", objects=[{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}]
        )

    def compile(self, name, recipe, *arguments, **infra):
        """`infra` keys replace the site's own."""
        own = {
            "profile": "local",
            "namespace": self.namespace,
            "image": BUSYBOX,
            "workspace": {"pvcName": "workspace", "mountPath": WORKSPACE},
        }
        # Nothing in an infra file of these tests is an interpolation.
        self.project.write(f"{name}.infra.json", json.dumps(own | infra).replace("${", "\\\\${"))
        self.project.write(f"{name}.json", json.dumps(recipe))
        return Run(self, self.project.render(f"{name}.json", *arguments, infra=f"{name}.infra.json"))

    def start(self, runs):
        """All at once, which takes little longer than one."""
        self.node.apply([made for run in runs.values() for made in run.objects])
        return runs

    def close(self):
        self.kubectl("delete", "jobs,pods", "--all", "--wait=false", "--grace-period=1", check=False)


def play_job_set(run, *, again=False):
    """What the JobSet controller makes of a JobSet: its Service, and a Job, whose name is returned."""
    (entry,) = run.main["spec"]["replicatedJobs"]
    name, labels = f"{run.id}-{entry['name']}-0", {"jobset.sigs.k8s.io/jobset-name": run.id}
    spec = copy.deepcopy(entry["template"]["spec"])
    spec["template"]["spec"]["subdomain"] = run.id
    spec["template"]["metadata"]["labels"] |= labels
    early = run.main["spec"]["network"]["publishNotReadyAddresses"]
    headless = {"clusterIP": "None", "publishNotReadyAddresses": early, "selector": labels}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": run.id}, "spec": headless}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
    if again:
        run.site.kubectl("delete", "job", name, "--cascade=foreground")
    run.site.kubectl("apply", "--server-side", objects=[*run.objects, service, job])
    return name
