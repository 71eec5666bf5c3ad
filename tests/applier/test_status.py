"""States and reasons, for runs that something else applied. The tests patch what an operator would report."""

from applier.helpers import name_of, thing

LONG_AGO = "2020-01-01T00:00:00Z"


def ended(code, reason):
    state = {"terminated": {"exitCode": code, "reason": reason}}
    return [{"name": "tao", "image": "i", "imageID": "", "ready": False, "restartCount": 0, "state": state}]


def test_a_job_from_waiting_for_gpus_to_complete(either):
    either.on_fake_nodes([either.fake_node()])
    either.tao("true", nodes=2, gpus=4)
    either.placed()
    assert "Insufficient nvidia.com/gpu" in either.until("dino", state="PENDING", reason="GPUs")["message"]
    pods = [name_of(pod) for pod in either.pods(2)]
    either.set_status("pod", pods[0], phase="Running", conditions=[])
    assert either.json("status", "dino")["state"] == "PENDING"  # both are `active`
    either.set_status("pod", pods[1], phase="Running", conditions=[])
    assert either.json("status", "dino")["state"] == "RUNNING"
    for pod in pods:
        either.set_status("pod", pod, phase="Succeeded")
    assert "COMPLETE" in either("status", "dino", "--watch").stdout
    assert not either.records()


def test_why_runs_wait_or_failed(either):
    either.on_fake_nodes([either.fake_node()])
    absent_volume = ("infra.workspace={kind: pvc, pvcName: absent, mountPath: /work, hostPath: null}",)
    for name, overrides in {
        "volume": absent_volume,
        "kai": ("infra.scheduler={kind: kai, queue: rl}",),
        "kueue": ("infra.scheduler={kind: kueue, queue: vision}",),
        "account": ("infra.serviceAccount=absent",),
    }.items():
        objects = either.render("dino.yaml", "--name", name, *overrides)
        objects[-1]["spec"]["suspend"] = name == "kueue"  # as Kueue's webhook does
        either.cluster.apply(objects)
    assert '"absent" not found' in either.until("volume", state="PENDING", reason="PVC")["message"]
    assert "queue rl" in either.until("kai", state="PENDING", reason="Queue")["message"]
    assert "queue vision" in either.until("kueue", state="PENDING", reason="Queue")["message"]
    assert "service account" in either.until("account", state="PENDING", reason="FailedCreate")["message"]

    (pod,) = either.get("pods", "-l", "tao-compile/run=kai")["items"]
    either.set_status("pod", name_of(pod), phase="Failed", containerStatuses=ended(137, "OOMKilled"))
    assert either.until("kai", state="ERROR")["err_class"] == "ERR_INFRA"
    states = {run["run"]: (run["state"], run["reason"]) for run in either.json("list")}
    assert (states["kai"], states["volume"]) == (("ERROR", "OOMKilled"), ("PENDING", "PVC"))
    assert len(either("list").stdout.splitlines()) == 5


def test_a_pod_that_waits_for_its_claim(apply):
    apply.on_fake_nodes([apply.fake_node()], {"network": {"claims": {"roce": {"deviceClass": "absent", "count": 1}}}})
    apply.tao("true", nodes=2, gpus=4)
    apply.placed()
    apply.until("dino", state="PENDING", reason="Claim")


def test_ray_jobs_clusters_and_job_sets(either):
    name = name_of(either.placed("grpo.yaml"))
    blank = dict.fromkeys(("jobStatus", "reason", "message"))
    log = "Job entrypoint command failed with exit code 3, last available logs:\nHF_TOKEN=abc"
    for deployment, extra, expected in (
        ("Initializing", {}, ("PENDING", None, None)),
        ("Running", {"jobStatus": "RUNNING"}, ("RUNNING", None, None)),
        ("Complete", {"jobStatus": "SUCCEEDED"}, ("COMPLETE", None, None)),
        ("Complete", {"jobStatus": "STOPPED"}, ("CANCELED", None, None)),
        ("Failed", {"jobStatus": "FAILED", "reason": "AppFailed", "message": log}, ("ERROR", "ERR_PROGRAM", 3)),
        ("Failed", {"jobStatus": "RUNNING", "reason": "PreRunningDeadlineExceeded"}, ("ERROR", "ERR_INFRA", None)),
        ("ValidationFailed", {"message": "bad name"}, ("ERROR", "ERR_PROGRAM", None)),
    ):
        either.set_status("rayjob", name, jobDeploymentStatus=deployment, **(blank | extra))
        status = either.json("status", "grpo")
        assert (status["state"], status["err_class"], status["exit_code"]) == expected
        assert "abc" not in status["message"]
    assert status["message"] == "ValidationFailed: bad name"

    either.placed("grpo.yaml", "infra.launch.mode=bringup", "infra.kuberay.training.name=shared")
    assert either.json("status", "shared")["state"] == "PENDING"
    either.set_status("raycluster", "shared", state="ready")
    assert [(one["name"], one["state"]) for one in either.json("cluster", "list")] == [("shared", "RUNNING")]

    either.tao("true", nodes=2)
    job_set = either.placed("dino.yaml", "infra.restarts=2")
    assert either.json("status", "dino")["kind"] == "JobSet"
    for condition, state in (("Completed", "COMPLETE"), ("Failed", "ERROR")):
        conditions = [
            {"type": kind, "status": status, "reason": "Because", "message": "", "lastTransitionTime": LONG_AGO}
            for kind, status in (("Suspended", "False"), (condition, "True"))
        ]
        either.set_status("jobset", name_of(job_set), conditions=conditions)
        assert either.json("status", "dino")["state"] == state


def test_a_rayjobs_pods_are_found_by_the_cluster_in_its_status(apply):
    name = name_of(apply.placed("grpo.yaml"))
    apply.set_status("rayjob", name, jobDeploymentStatus="Initializing", rayClusterName=f"{name}-x7k2p")
    spec = {"containers": [{"name": "ray", "image": "i"}], "schedulingGates": [{"name": "example.com/gate"}]}
    apply.add(thing("v1", "Pod", "worker", apply.namespace, {"ray.io/cluster": f"{name}-x7k2p"}, spec=spec))
    assert apply.until("grpo", reason="Queue")["message"].startswith("worker: ")


def test_names(apply):
    apply.on_fake_nodes([])
    assert apply.json("status", "nothing", status=1)["state"] == "UNKNOWN"
    first = name_of(apply.placed("dino.yaml", "--name", "twice"))
    assert apply.json("status", first, TAO_K8S_NAMESPACE="default")["namespace"] == apply.namespace
    assert f"-n {apply.namespace}" in apply("cancel", first, "--yes", status=1, TAO_K8S_NAMESPACE="default").stderr
    second = name_of(apply.placed("dino.yaml", "--name", "twice", "--attempt", "2"))
    ambiguous = apply("status", "twice", status=1).stderr
    assert first in ambiguous and second in ambiguous
    assert "not a run's name" in apply("status", "../x", status=1).stderr
