"""Compiled entrypoints on a real Ray head. The tests play KubeRay: they start the head's pod, and submit the job."""

import copy
import json
import subprocess
import sys

import pytest

from support.cluster import eventually
from support.needs import program
from support.pods import NODE_ADDRESS, PATIENCE, WORKSPACE, serving, with_python
from support.project import only, pod_templates
from support.tao import AWKWARD

# With that file in its home folder, Ray's dashboard asks no cloud's metadata service.
START = """\
printf 'max_workers: 0\\nprovider: {type: local}\\n' >"$HOME/ray_bootstrap_config.yaml"
export RAY_USAGE_STATS_ENABLED=0 RAY_AUTH_MODE=disabled RAY_memory_monitor_refresh_ms=0
exec ray start --head --block --disable-usage-stats --node-ip-address "$POD_IP" --object-store-memory 100000000 "$@"
"""
CALL = """\
import sys, urllib.request
body = sys.stdin.buffer.read() or None
print(urllib.request.urlopen(urllib.request.Request(sys.argv[1], body), timeout=60).read().decode())
"""
TRAIN = """\
import json, os, sys
from omegaconf import OmegaConf
recipe = OmegaConf.merge(OmegaConf.load(sys.argv[2]), OmegaConf.from_dotlist(sys.argv[3:]))
print("training", os.environ["NRL_K8S_RUN_ID"])
seen = {"recipe": OmegaConf.to_container(recipe, resolve=True), "env": dict(os.environ), "folder": os.getcwd()}
with open(os.environ["TAO_RESULTS_DIR"] + "/seen.json", "w") as file:
    json.dump(seen, file)
if os.path.exists(os.environ["TAO_RESULTS_DIR"] + "/crash"):
    sys.exit("out of memory")
"""
ENTRYPOINT = """\
sleep 9999 &
python train.py --config nrl_k8s_run.yaml policy.model_name=late/model 2>&1 | tee /tmp/copy.log
"""
RECIPE = {"defaults": "base.yaml", "policy": {"model_name": "early/model"}, "note": "it's \\${literal} $(x) größe"}
VARIABLES = {f"AWKWARD_{index}": text for index, text in enumerate(AWKWARD)}
HEALTH = f"{NODE_ADDRESS}:9200"


class Head:
    def __init__(self, site, name, cluster):
        self.site, self.name = site, name
        template = copy.deepcopy(pod_templates(cluster)[0])
        group = cluster["spec"]["rayClusterSpec"]["headGroupSpec"]
        main = template["spec"]["containers"][0]
        flags = [f"--{flag}={value}" for flag, value in group["rayStartParams"].items()]
        main["command"] = ["/bin/bash", "-c", START, "bash", *flags]
        main["env"].append({"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}})
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": template["spec"]}
        site.kubectl("apply", "--server-side", objects=[pod])
        self.address = None

    def call(self, path, body=None):
        """The dashboard's answer, or None."""
        if not self.address:
            self.address = self.site.node.get("pod", self.name, "-n", self.site.namespace)["status"].get("podIP")
            return self.address and self.call(path, body)
        command = self.site.node.command(sys.executable, "-ISc", CALL, f"http://{self.address}:8265/api/{path}")
        sent = json.dumps(body) if body else ""
        result = subprocess.run(
            command, input=sent, capture_output=True, text=True, env=self.site.node.env, check=False
        )
        return json.loads(result.stdout) if result.returncode == 0 else None

    def submit(self, job, job_id=None):
        job_id = job_id or job["spec"]["jobId"]
        body = {"entrypoint": job["spec"]["entrypoint"], "submission_id": job_id}
        eventually(lambda: self.call(f"jobs/{job_id}") or self.call("jobs/", body), PATIENCE)
        return job_id

    def log(self, job_id):
        return (self.call(f"jobs/{job_id}/logs") or {}).get("logs", "")

    def await_log(self, job_id, text):
        eventually(lambda: text in self.log(job_id), PATIENCE)

    def outcome(self, job_id):
        def ended():
            status = (self.call(f"jobs/{job_id}") or {}).get("status")
            return status in ("SUCCEEDED", "FAILED", "STOPPED") and status

        return eventually(ended, PATIENCE)


def compiled(site, name, *arguments, entrypoint=ENTRYPOINT, daemon=None, env=None, **infra):
    launch = {"entrypoint": entrypoint, "env": env, "codeSource": "lustre", "codePath": f"{WORKSPACE}/code"}
    side = {"kuberay": {"gym": {"name": "gym", "daemon": daemon}}} if daemon else {}
    return site.compile(name, RECIPE, *arguments, launch=launch, podTemplate=with_python(), **side, **infra)


@pytest.fixture(scope="module")
def lifecycles(site):
    """For each, a run and its variables."""
    (site.volume / "code").mkdir()
    (site.volume / "code/train.py").write_text(TRAIN)
    # Both run on one head, whose own variables must not stand in for those that a submission carries.
    carried = {f"{name}_CARRIED": text for name, text in VARIABLES.items()}
    return {
        "mounted": (compiled(site, "mounted", env=VARIABLES), VARIABLES),
        "packed": (compiled(site, "packed", "--raycluster", env=carried), carried),
    }


@pytest.fixture(scope="module")
def head(site, lifecycles):
    run, _ = lifecycles["mounted"]
    site.node.apply([only(run.objects, "ConfigMap")])
    return Head(site, "head", run.main)


@pytest.mark.parametrize("lifecycle", ["mounted", "packed"])
def test_an_entrypoint_reads_its_recipe_and_id_and_a_crash_ahead_of_tee_fails(lifecycles, head, lifecycle):
    run, variables = lifecycles[lifecycle]
    assert head.outcome(head.submit(run.main)) == "SUCCEEDED", head.log(run.id)
    seen = json.loads(run.read("seen.json"))
    assert seen["recipe"]["policy"]["tokenizer"]["name"] == "late/model"
    assert seen["recipe"]["note"] == "it's ${literal} $(x) größe"
    assert seen["recipe"]["checkpointing"]["checkpoint_dir"] == f"{WORKSPACE}/runs/{run.id}/checkpoints"
    assert (variables | {"NRL_K8S_RUN_ID": run.id, "TAO_RUN_ID": run.id}).items() <= seen["env"].items()
    assert seen["folder"] == seen["env"]["PYTHONPATH"].split(":")[0] == f"{WORKSPACE}/code"
    assert f"training {run.id}" in head.log(run.id)

    (run.folder / "crash").touch()
    assert head.outcome(head.submit(run.main, f"{run.id}-again")) == "FAILED"
    assert run.read("driver.log") == f"training {run.id}\n" * 2 + "out of memory\n"


def test_training_waits_for_a_health_check_and_the_next_run_waits_its_turn(site, head, tmp_path):
    daemon = {"entrypoint": "true", "healthCheckUrl": f"http://{HEALTH}/healthy", "healthCheckTimeoutS": PATIENCE}
    first = compiled(site, "first", "--raycluster", daemon=daemon)
    second = compiled(
        site,
        "second",
        "--raycluster",
        daemon=daemon | {"healthCheckUrl": f"http://{HEALTH}/never", "healthCheckTimeoutS": 1},
    )
    with serving(site.node, program("busybox"), "httpd", "-f", "-p", HEALTH, "-h", tmp_path):
        head.await_log(head.submit(first.main), f"waiting for http://{HEALTH}/healthy")
        head.await_log(head.submit(second.main), "waiting for the run that is using this cluster")
        assert not (first.folder / "seen.json").exists()
        (tmp_path / "healthy").touch()
        assert (head.outcome(first.id), head.outcome(second.id)) == ("SUCCEEDED", "FAILED")
    assert "was not healthy within 1 s" in second.read("driver.log")
    assert not (second.folder / "seen.json").exists()


def test_a_resumed_run_adds_to_the_earlier_folder_and_a_mistyped_one_fails(site, head):
    earlier = site.volume / "runs/earlier-0a1b2c3d"
    earlier.mkdir(parents=True)
    (earlier / "driver.log").write_text("step 1\n")
    run = compiled(site, "resumed", "--raycluster", "--resume", earlier.name)
    mistyped = compiled(site, "resumed", "--raycluster", "--resume", "earlier-00000000")
    assert [head.outcome(job) for job in [head.submit(one.main) for one in (run, mistyped)]] == ["SUCCEEDED", "FAILED"]
    assert (earlier / "driver.log").read_text() == f"step 1\ntraining {run.id}\n"
    seen = json.loads((earlier / "seen.json").read_text())
    assert seen["recipe"]["checkpointing"]["checkpoint_dir"] == f"{WORKSPACE}/runs/{earlier.name}/checkpoints"
    assert "nothing to resume" in head.log(mistyped.id)


def test_a_run_on_a_long_lived_cluster_ends_at_its_deadline(site, head):
    run = compiled(site, "slow", "--raycluster", entrypoint="sleep 9999 # {config_path}", deadlines={"run": 1})
    assert head.outcome(head.submit(run.main)) == "FAILED"
    assert head.call(f"jobs/{run.id}")["driver_exit_code"] == 124
    assert "activeDeadlineSeconds" not in run.main["spec"]  # it would count the wait for a turn, and stop nothing


def test_a_changed_daemon_stops_its_predecessor(site, head):
    def started(version):
        daemon = {"entrypoint": 'echo "serving $VERSION"; sleep 9999', "env": {"VERSION": version}}
        run = compiled(site, "served", "--raycluster", daemon=daemon)
        (job,) = (made for made in run.objects if made["kind"] == "RayJob" and made is not run.main)
        head.await_log(job_id := head.submit(job), f"serving {version}")
        return job_id

    old, new = started("one"), started("two")
    assert head.outcome(old) == "STOPPED"
    assert head.call(f"jobs/{new}")["status"] == "RUNNING"
