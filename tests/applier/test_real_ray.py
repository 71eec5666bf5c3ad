"""The long-lived loop, against a real Ray head in a pod.

KubeRay does not run here. These tests play its part: they create the head pod, and patch the status of each object.
"""

import contextlib
import json
import os
import subprocess

import pytest

from applier.helpers import IMAGE, Applier, drop_connections, name_of, read_until, thing
from support.cluster import eventually
from support.needs import pod_python
from support.project import Project

pytestmark = pytest.mark.xdist_group("applier-node")
TOKEN = "5f0c1d2e3b4a69788796a5b4c3d2e1f0"
RUN = ("run", "grpo.yaml", "--infra", "infra.yaml", "--raycluster")
ENTRYPOINT = """\
grep model_name {config_path} | head -1
cat code/version.txt 2>/dev/null || echo no upload
echo "id $NRL_K8S_RUN_ID"
while [ -e /work/hold ]; do sleep 0.3; done
echo the end
"""
# Without ray_bootstrap_config.yaml, the dashboard would ask cloud metadata services.
START = """\
mkdir -p "$HOME" && printf 'max_workers: 0\\nprovider: {type: local}\\n' >"$HOME/ray_bootstrap_config.yaml"
exec ray start --head --block --disable-usage-stats --node-ip-address 127.0.0.1 --dashboard-host 127.0.0.1 \\
  --num-cpus 1 --num-gpus 0 --object-store-memory 100000000
"""


def configure(ray, cluster=None, **launch):
    ray.infra(launch={"entrypoint": ENTRYPOINT} | launch, kuberay={"training": {"name": "grpo"} | (cluster or {})})


def head_pod(ray):
    venv = pod_python()
    base = os.path.dirname(os.path.dirname(os.path.realpath(venv / "bin/python")))
    folders = [
        path for path in dict.fromkeys(("/usr", "/bin", "/lib", "/lib64", base, str(venv))) if os.path.isdir(path)
    ]
    mounts = {path: path for path in folders} | {"/work": str(ray.home / "work")}
    env = {
        "PATH": f"{venv}/bin:/usr/bin:/bin",
        "HOME": "/tmp/home",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
    }
    token = {"name": "RAY_AUTH_TOKEN", "valueFrom": {"secretKeyRef": {"name": "grpo", "key": "auth_token"}}}
    container = {
        "name": "ray-head",
        "image": IMAGE,
        "command": ["/bin/sh", "-c", START],
        "env": [*({"name": name, "value": value} for name, value in env.items()), token],
        "volumeMounts": [
            {"name": f"v{index}", "mountPath": path, "readOnly": path != "/work"} for index, path in enumerate(mounts)
        ],
        "readinessProbe": {"exec": {"command": ["bash", "-c", "</dev/tcp/127.0.0.1/8265"]}, "periodSeconds": 1},
    }
    volumes = [{"name": f"v{index}", "hostPath": {"path": path}} for index, path in enumerate(mounts.values())]
    labels = {"ray.io/cluster": "grpo", "ray.io/node-type": "head"}
    spec = {"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 1}
    return thing("v1", "Pod", "grpo-head", ray.namespace, labels, spec=spec)


@pytest.fixture(scope="module")
def head(node, tmp_path_factory):
    with contextlib.closing(Applier(node, Project(tmp_path_factory.mktemp("ray") / "project"))) as ray:
        configure(ray)
        ray("cluster", "up", "grpo.yaml", "--infra", "infra.yaml", "--no-wait")
        ray.add(thing("v1", "Secret", "grpo", ray.namespace, stringData={"auth_token": TOKEN}), head_pod(ray))
        ray.kubectl("wait", "--for=condition=Ready", "pod/grpo-head", "--timeout=240s")
        ray.set_status("raycluster", "grpo", state="ready")
        yield ray


@pytest.fixture
def ray(head):
    configure(head)
    (head.home / "work/hold").touch()
    yield head
    (head.home / "work/hold").unlink(missing_ok=True)
    head.kubectl("delete", "rayjobs", "--all")
    assert TOKEN not in head.calls.read_text()


def with_upload(ray, version):
    configure(ray, rayUploadPaths=["code"])
    ray.project.write("code/version.txt", f"{version}\n")


def jobs(ray):
    return {job["id"]: job["status"] for job in ray.json("job", "list", "grpo")}


def printed(ray, job_id, text, *flags):
    return eventually(lambda: text in (log := ray("job", "logs", job_id, "grpo", *flags).stdout) and log)


def report_end(ray, name):
    ended = eventually(lambda: (status := jobs(ray)[name]) not in ("PENDING", "RUNNING") and status)
    ray.set_status("rayjob", name, jobStatus=ended, jobDeploymentStatus="Failed" if ended == "FAILED" else "Complete")


@pytest.mark.parametrize("submitter", ["portForward", "exec"])
def test_code_and_recipe_reach_a_reused_cluster_and_a_stopped_job_is_no_success(ray, submitter):
    with_upload(ray, f"code for {submitter}")
    ray.calls.write_text("")
    flags = (f"policy.model_name=by/{submitter}", "--submitter", submitter, "--run-id", "it's mine", "--no-wait")
    name = ray(*RUN, *flags).stdout.strip()
    assert ("port-forward" in ray.calls.read_text()) == (submitter == "portForward")
    log = printed(ray, name, "id it's mine", "--submitter", submitter)
    assert f"by/{submitter}" in log and f"code for {submitter}" in log
    assert "gcs://_ray_pkg_" in ray.get("rayjob", name)["spec"]["runtimeEnvYAML"]

    ray("job", "stop", name, "--yes", "--submitter", submitter)
    report_end(ray, name)
    assert "CANCELED" in ray("status", name, "--watch", status=1).stdout


def test_replace_stops_the_live_job_and_changed_code_is_a_new_run(ray):
    with_upload(ray, "first")
    first = ray(*RUN, "--no-wait").stdout.strip()
    printed(ray, first, "first")
    with_upload(ray, "second")
    assert first in ray(*RUN, "--no-wait", "--replace", status=1).stderr  # nobody said yes
    assert jobs(ray)[first] == "RUNNING"
    second = ray(*RUN, "--no-wait", "--replace", "--yes").stdout.strip()
    assert jobs(ray)[first] == "STOPPED"
    printed(ray, second, "second")
    ray("cancel", second, "--yes")
    assert jobs(ray)[second] == "STOPPED"
    assert ray.names("rayclusters,pods") == {"RayCluster/grpo", "Pod/grpo-head"}
    ended = {record["id"]: record["terminal_state"] for record in ray.records()}
    assert ended[first] == ended[second] == "CANCELED"


def test_waiting_survives_a_dropped_port_forward(ray):
    process = ray.start(*RUN, "--run-id", "dropped")
    before = read_until(process.stdout, "id dropped")
    assert drop_connections(ray, "port-forward") == 1
    (ray.home / "work/hold").unlink()
    log = before + read_until(process.stdout, "the end")
    name = name_of(ray.get("rayjobs")["items"][0])
    report_end(ray, name)
    log += ray.finish(process).stdout
    assert log.count("[driver] no upload") == log.count("[driver] the end") == 1
    assert "the end" in (ray.state / "logs" / name / "driver.log").read_text()
    assert ray("logs", name, "--tail", "1").stdout == "[driver] the end\n"
    assert "Ray runtime started" in ray("logs", name, "--source", "head").stdout
    assert "RayCluster/grpo" in ray.names("rayclusters")


def test_a_daemon_starts_once_and_a_changed_one_needs_replace(ray):
    def up(version, *flags, status=0):
        configure(ray, {"daemon": {"entrypoint": f"echo daemon {version}; sleep 600"}})
        return ray("cluster", "up", "grpo.yaml", "--infra", "infra.yaml", *flags, status=status)

    def daemons():
        return sorted(status for name, status in jobs(ray).items() if "daemon" in name)

    up("one")
    assert "applied" not in up("one").stderr
    eventually(lambda: "daemon one" in ray("logs", "grpo", "--source", "daemon").stdout)
    assert "--replace" in up("two", status=1).stderr
    assert daemons() == ["RUNNING"]
    up("two", "--replace", "--yes")
    eventually(lambda: daemons() == ["RUNNING", "STOPPED"])
    assert len(ray.names("rayjobs")) == 1


def test_a_rayjob_gets_its_upload_from_a_second_submit_if_the_first_gave_up(ray):
    with_upload(ray, "interactive")
    objects = ray.render("grpo.yaml", "infra.launch.codeSource=upload", "--name", "own")
    name = name_of(objects[-1])
    ray("submit", "run.yaml", "--timeout", "0", status=124)
    # The shared head stands in for the cluster that KubeRay would make, with its ConfigMap mounted.
    script = "mkdir -p /etc/tao-run; echo 'cat code/version.txt' >/etc/tao-run/launch.sh"
    ray.kubectl("exec", "grpo-head", "--", "sh", "-c", script)
    ray.set_status("rayjob", name, jobDeploymentStatus="Waiting", rayClusterName="grpo")
    assert ray.json("status", name)["reason"] == "Upload"
    ray("submit", "run.yaml")
    assert ray.get("rayjob", name)["spec"]["jobId"] == name
    printed(ray, name, "interactive")


def test_the_dashboard_is_forwarded_again_after_a_drop(ray):
    process = ray.start("cluster", "dashboard", "grpo", "--port", "0", "--no-open")
    url = read_until(process.stdout, "http://127.0.0.1:").strip()
    fetch = ray.cluster.command(
        "busybox", "wget", "-qO-", "--header", f"Authorization: Bearer {TOKEN}", f"{url}/api/version"
    )
    assert drop_connections(ray, "port-forward") == 1
    answer = eventually(lambda: subprocess.run(fetch, capture_output=True, check=False).stdout)
    assert "ray_version" in json.loads(answer)
    process.terminate()
    ray.finish(process, status=130)


def test_a_wrong_token_is_explained_and_the_users_own_is_tried(ray):
    ray.kubectl("delete", "secret", "grpo")
    try:
        refused = ray("job", "list", status=1, RAY_AUTH_TOKEN="not-the-right-one").stderr
        assert "RAY_AUTH_TOKEN" in refused and "not-the-right-one" not in refused
        assert "STATUS" in ray("job", "list", RAY_AUTH_TOKEN=TOKEN).stdout
    finally:
        ray.add(thing("v1", "Secret", "grpo", ray.namespace, stringData={"auth_token": TOKEN}))
