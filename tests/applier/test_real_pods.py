"""TAO runs from submit to cancel, in real containers."""

import json

import pytest

from applier.helpers import drop_connections, name_of, read_until, thing
from support.cluster import eventually

pytestmark = pytest.mark.xdist_group("applier-node")
GREETING = 'echo "hello from ${NODE_RANK:-0}"; echo second line; exec sleep 600'
# Stands in for the rendezvous: once rank 0 has ended, its name no longer resolves.
MEET = 'touch "/work/$HOSTNAME"; until [ -e "/work/${HOSTNAME%?}1" ]; do sleep 0.2; done; '


@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize("source", ["out/dino/base", "out/dino/helm/values.yaml", "-"])
def test_submit_status_logs_and_cancel(real, source, nodes):
    real.tao(GREETING, nodes)
    real.project.append("tao.yaml", "formats: [kustomize, helm]\n")
    real.project.build()
    real.render()
    run_id = real("submit", source, stdin=real.project.read("run.yaml")).stdout.strip()
    assert real.until("dino", state="RUNNING")["pods"] == {"Running": nodes}
    lines = eventually(lambda: (text := real("logs", run_id).stdout).count("second line") == nodes and text)
    for rank in range(nodes):
        assert (f"[rank-{rank}] hello from {rank}\n" if nodes > 1 else "] hello from 0\n") in lines
    real("cancel", "dino", "--yes")
    eventually(lambda: not real.names())
    (record,) = real.records()
    assert (record["backend_ref"], record["terminal_state"]) == (f"{real.namespace}/{run_id}", "CANCELED")
    assert "RUNNING" in [one["state"] for one in record["transitions"]]


def test_waiting_saves_the_logs_and_leaves_only_the_finished_job(real):
    real.tao(
        MEET + "echo leaked-$((6 * 7))-value eos_token=2; "
        "echo 'wandb: View run at https://wandb.ai/team/rl/runs/a1b2'; "
        r"printf 'Processed prompts:  50%%\rProcessed prompts: 100%% 8/8\nProcessed prompts: 100%% 9/9\n'",
        nodes=2,
    )
    result = real("run", "dino.yaml", "--infra", "infra.yaml", HF_TOKEN="leaked-42-value")
    assert "[rank-1] wandb: View run" in result.stdout
    (record,) = real.records()
    for log in (result.stdout, (real.state / "logs" / record["id"] / "rank-0.log").read_text()):
        assert "*** eos_token=2" in log and "leaked-42" not in log
    assert record["terminal_state"] == "COMPLETE"
    assert {path.name for path in (real.state / "logs" / record["id"]).iterdir()} == {"rank-0.log", "rank-1.log"}
    assert real.names("jobs,services,configmaps") == {f"Job/{record['id']}"}
    status = real.json("status", "dino")
    assert status["wandb_url"] == "https://wandb.ai/team/rl/runs/a1b2"
    assert status["first_rollout"] == "Processed prompts: 100% 8/8"
    assert "View run" not in real("logs", "dino", "--tail", "1").stdout

    assert "--attempt" in real("run", "dino.yaml", "--infra", "infra.yaml").stderr
    assert real.records() == [record]
    real("cancel", "dino", "--yes")
    assert real.json("status", "dino")["state"] == "COMPLETE"
    assert "[rank-1] wandb" in real("logs", "dino").stdout


def test_a_crash_of_one_rank_is_the_exit_status_and_every_log_survives(real):
    wait_for_peer = "until [ -e /work/up ]; do sleep 0.2; done"
    real.tao(f'echo "rank $NODE_RANK here"; if [ $NODE_RANK = 1 ]; then {wait_for_peer}; exit 7; fi; exec sleep 600', 2)
    real.render()
    process = real.start("submit", "run.yaml", "--wait")
    read_until(process.stdout, "rank 0 here")
    (real.home / "work/up").touch()
    assert "exited with 7" in real.finish(process, status=7).stderr
    assert real.records()[0]["err_class"] == "ERR_PROGRAM"
    assert real("logs", "dino").stdout.count(" here") == 2


def test_running_out_of_memory_is_the_fault_of_the_infrastructure(real):
    real.infra(podTemplate={"spec": {"containers": [{"name": "tao", "resources": {"limits": {"memory": "24Mi"}}}]}})
    real.tao("dd if=/dev/zero of=/dev/null bs=200M count=1")
    real.render()
    real("submit", "run.yaml")
    result = real("status", "dino", "--watch", "--json", status=137)
    assert json.loads(result.stdout.splitlines()[-1])["reason"] == "OOMKilled"
    assert real.records()[0]["err_class"] == "ERR_INFRA"


def test_status_names_what_keeps_a_container_from_starting(real):
    volume = {"volumes": [{"name": "extra", "secret": {"secretName": "unmounted"}}]}
    volume["containers"] = [{"name": "tao", "volumeMounts": [{"name": "extra", "mountPath": "/extra"}]}]
    runs = []
    for reason, word, settings in (
        ("ImagePull", "localhost/absent:test", {"image": "localhost/absent:test"}),
        ("Secret", '"wandb" not found', {"launch": {"secretEnv": {"WANDB_API_KEY": {"name": "wandb"}}}}),
        ("Secret", '"unmounted" not found', {"podTemplate": {"spec": volume}}),
    ):
        real.infra(**settings)
        runs.append((name_of(real.placed()), reason, word))
    for name, reason, word in runs:
        assert word in real.until(name, state="PENDING", reason=reason)["message"]


def test_following_goes_on_after_a_dropped_stream_with_each_line_once(real):
    real.tao("seq 1 3; until [ -e /work/on ]; do sleep 0.2; done; seq 4 6")
    real.placed()
    process = real.start("logs", "dino", "-f")
    before = read_until(process.stdout, "] 3")
    assert drop_connections(real, "--follow") == 1
    (real.home / "work/on").touch()
    assert [line.split()[1] for line in (before + real.finish(process).stdout).splitlines()] == list("123456")


def test_a_probe_that_passed_is_remembered_and_one_that_failed_is_not(real):
    """The image has no PyTorch, so a script on the volume stands in for its launcher."""
    container = {"name": "tao", "env": [{"name": "PATH", "value": "/tools:/bin"}]}
    container["volumeMounts"] = [{"name": "tools", "mountPath": "/tools"}]
    volume = {"name": "tools", "hostPath": {"path": str(real.home / "work")}}
    real.infra(podTemplate={"spec": {"containers": [container], "volumes": [volume]}})

    def launcher(script):
        (real.home / "work/torchrun").write_text(f"#!/bin/sh\n{MEET}{script}\n")
        (real.home / "work/torchrun").chmod(0o755)

    launcher("echo NCCL_PROBE_BAD sum=1")
    assert "NCCL_PROBE_BAD sum=1" in real("probe", "--infra", "infra.yaml", status=1).stderr
    launcher("echo NCCL_PROBE_OK sum=2")
    assert real("probe", "--infra", "infra.yaml").stdout.endswith("\nNCCL_PROBE_OK sum=2\n")
    assert "cached" in real("probe", "--infra", "infra.yaml").stdout
    assert len(real.records()) == 2
    assert not real.names("jobs,services,configmaps")


def test_a_dev_pod_has_the_users_secrets_and_is_reused(real):
    real.infra(podTemplate={"spec": {"initContainers": [{"name": "tools", "command": ["true"]}]}})
    real.project.append("infra.yaml", "storage: {image: 'localhost/busybox:test'}\n")
    assert "create rolebinding" in real("dev", "setup-secrets", "HF_TOKEN", HF_TOKEN="twelve-chars").stderr
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "edit"}
    account = {"kind": "ServiceAccount", "name": "default", "namespace": real.namespace}
    real.add(
        thing("rbac.authorization.k8s.io/v1", "RoleBinding", "edit", real.namespace, roleRef=role, subjects=[account])
    )
    first = real("dev", "connect", "--infra", "infra.yaml", "-c", 'touch /tmp/mine; echo "$USER ${#HF_TOKEN}"')
    assert first.stdout == "first-user 12\n"
    assert "rolebinding" not in first.stderr
    real("dev", "connect", "--infra", "infra.yaml", stdin="test -e /tmp/mine && exit 5", status=5)
    real("dev", "stop", "first-user-dev-pod", "--user", "other", "--yes", status=1)
    real("dev", "stop", stdin="y\n")
    assert not real.names("pods")
