"""TAO's launch scripts, in pods that have nothing but busybox."""

import json
from hashlib import sha256

import pytest
import yaml

from support.cluster import eventually
from support.pods import PATIENCE, WORKSPACE, play_job_set
from support.tao import AWKWARD, bundle, request, spec

HELD = {"spec": {"schedulingGates": [{"name": "example.com/held"}]}}
VARIABLES = {f"AWKWARD_{index}": text for index, text in enumerate(AWKWARD)}
SHOW = """printf '%s\\0' "$@" >/results/args; cat /proc/$$/environ >/results/env"""
TOOL = b'#!/bin/sh\necho "$0 was given $1"\n'
BLOB = bytes(range(256))
STATUS = {"child_exit_code_path": "{results_dir}/exit", "structured_status_path": "status.json"}
WANTS_SUCCESS = {"completion": STATUS | {"success_states": ["SUCCESS"]}}
RANK = """\
echo "rank: $NODE_RANK" >>{config_path}
cp {config_path} {results_dir}/spec-$NODE_RANK.yaml
if [ "$NODE_RANK" = 0 ]; then
  nc -l -p "$MASTER_PORT" -e sh -c 'cat >/results/heard'
else
  until echo "$NODE_RANK of $WORLD_SIZE with $NUM_GPU_PER_NODE" | nc "$MASTER_ADDR" "$MASTER_PORT"; do sleep 1; done
fi
"""
# It fails on its first start, once both ranks have a checkpoint.
FLAKY = """\
[ -e /results/step-$NODE_RANK ] && echo resumed >/results/resumed-$NODE_RANK && exit 0
touch /results/step-$NODE_RANK
until [ -e /results/step-0 ] && [ -e /results/step-1 ]; do sleep 1; done
exit 1
"""


def running(command, **execution):
    return spec(command, tao={"execution": execution})


def reporting(*lines):
    return "\n".join(f"echo '{json.dumps(line)}' >>/results/status.json" for line in lines)


# None of these may make the file `late`.
FAILURES = {
    "command": running("false", post_commands=["touch /results/late"]),
    "unknown-command": running("no-such-program -e {config_path}"),
    "pipe": running("false | tee /results/log"),
    "first-line": running("false\ntouch /results/late"),
    "pre": running("touch /results/late", pre_commands=["true", "false && true"]),
    "pre-pipe": running("touch /results/late", pre_commands=["false | cat"]),
    "pre-that-exits": running("touch /results/late", pre_commands=["exit 0"]),
    "after-set-plus-e": running("false", pre_commands=["set +e"], post_commands=["touch /results/late"]),
    "post": running("true", post_commands=["exit 0", "false", "touch /results/late"]),
    "status": running(reporting({"status": "SUCCESS"}, {"status": "FAILURE"}), **WANTS_SUCCESS),
    "no-status": running("true", completion=STATUS),
    "exit-code": running("sh -c 'exit 42'", **WANTS_SUCCESS),
}


def compiled(site):
    supporting = [
        {"source": name, "destination": f"helpers/{name}", "sha256": sha256(content).hexdigest()}
        for name, content in (("tool.sh", TOOL), ("blob", BLOB))
    ]
    site.project.write("tool.sh", TOOL)
    site.project.write("blob", BLOB)
    for name in ("data", "out"):
        (site.volume / "staged" / name).mkdir(parents=True)
    (site.volume / "staged/data/input").write_text("staged input\n")
    site.secret("request-creds", HF_TOKEN="from-the-secret", OTHER="not-forwarded")
    staged = [{"source": f"/host/{name}", "sub_path": f"staged/{name}"} for name in ("data", "out")]
    use_mounts = (
        'cat /data/input /alias/input >/out/copy; echo "$HF_TOKEN ${OTHER:-} $MODE" >/out/env; ! touch /data/new'
    )
    steps = {
        "environment": {"WHERE": "{results_dir}/{job_id}"},
        "pre_commands": ["export FROM_PRE=set; cd /tmp; set -- other words", 'echo "pre $NODE_RANK" >>/results/steps'],
        "post_commands": ['echo "post $NODE_RANK" >>/results/steps'],
        **WANTS_SUCCESS,
    }
    work = 'echo "main $NODE_RANK $FROM_PRE $PWD $WHERE" >>/results/steps\n' + reporting(
        {"status": "RUNNING", "message": "Train finished successfully."}
    )
    everywhere = {"post_commands": ["touch /results/post-$NODE_RANK"], "post_scope": "all"}
    native = bundle("sh", args=["-c", SHOW, "sh", *AWKWARD], execution={"environment": VARIABLES})
    two = spec(RANK, tao={"nodes": 2, "gpus": 4}, train={"num_gpus": 1, "gpu_ids": [3]}, note="${results_dir}/x")
    on_stop = "trap 'sleep 1; touch /results/saved; exit 0' TERM; echo working; while :; do sleep 1; done"
    return {
        "late": site.compile("late", two, podTemplate=HELD),
        "alone": site.compile(
            "alone", spec("touch /results/late", tao={"nodes": 2}), podTemplate=HELD, deadlines={"start": 2}
        ),
        "native": site.compile("native", native),
        "launched": site.compile(
            "launched", native | {"execution": {"pre_commands": ["true"]}}, launch={"env": VARIABLES}
        ),
        "scripted": site.compile("scripted", native | {"command": "true && sh"}),
        "steps": site.compile("steps", spec(work, tao={"nodes": 2, "execution": steps})),
        "everywhere": site.compile("everywhere", spec("true", tao={"nodes": 2, "execution": everywhere})),
        "supporting": site.compile(
            "supporting",
            running("/tao-run/helpers/tool.sh this; cp /tao-run/helpers/blob /results", supporting_files=supporting),
            podTemplate={"spec": {"securityContext": {"runAsUser": 1000}}},
        ),
        "request": site.compile(
            "request",
            request(
                bundle("sh", args=["-ec", use_mounts], image="localhost/busybox:test"),
                ("/host/data", "/data", True),
                ("/host/data", "/alias", True),
                ("/host/out", "/out", False),
                fresh_outputs=["/host/out/copy"],
                environment={"MODE": "fast"},
                forward_env=["HF_TOKEN"],
            ),
            workspace=None,
            staging={"pvcName": "workspace", "sources": staged},
        ),
        "stopped": site.compile("stopped", running(f'sh -c "{on_stop}"; touch /results/late', completion=STATUS)),
        "first": site.compile("first", spec("echo 7 >{results_dir}/epoch")),
        "mistyped": site.compile("mistyped", spec("touch /results/late"), "--resume", "first-00000000"),
        **{name: site.compile(f"fails-{name}", recipe) for name, recipe in FAILURES.items()},
    }


@pytest.fixture(scope="module")
def runs(site):
    flaky = site.compile("flaky", spec(FLAKY, tao={"nodes": 2, "restarts": 1}))
    play_job_set(flaky)
    return site.start(compiled(site)) | {"flaky": flaky}


def release(run, rank):
    pod = eventually(lambda: len(pods := run.pods()) == 2 and pods[rank], PATIENCE)
    run.site.kubectl("patch", "pod", pod["metadata"]["name"], "--type=merge", "-p", '{"spec":{"schedulingGates":[]}}')


def test_a_rank_waits_for_a_late_rank_0_and_each_has_its_own_spec(runs):
    run = runs["late"]
    release(runs["alone"], 1)
    release(run, 1)
    run.await_log("waiting for rank 0", rank=1)
    assert not (run.folder / "spec-1.yaml").exists()
    release(run, 0)
    run.assert_completes()
    assert run.read("heard") == "1 of 2 with 4\n"
    for rank in (0, 1):
        assert run.read(f"spec-{rank}.yaml").count("rank:") == 1
        assert yaml.safe_load(run.read(f"spec-{rank}.yaml")) == {
            "train": {"num_gpus": 4, "gpu_ids": [0, 1, 2, 3], "num_nodes": 2},
            "note": "${results_dir}/x",
            "results_dir": f"{WORKSPACE}/runs/{run.id}",
            "rank": rank,
        }


def test_the_wait_for_rank_0_is_bounded(runs):
    run = runs["alone"]
    if len(pods := run.pods()) == 2 and pods[1]["spec"].get("schedulingGates"):
        release(run, 1)
    assert run.outcome() == "Failed"
    assert "did not appear within 2 s" in run.all_logs()
    assert not (run.folder / "late").exists()


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_fails_the_job(runs, name):
    run = runs[name]
    assert run.outcome() == "Failed"
    (pod,) = run.pods()
    assert pod["status"]["containerStatuses"][0]["state"]["terminated"]["reason"] == "Error"
    assert not (run.folder / "late").exists()


def test_the_real_exit_code_is_kept(runs):
    run = runs["exit-code"]
    run.outcome()
    assert run.read("exit") == "42\n"
    assert run.pods()[0]["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 42


@pytest.mark.parametrize("name", ["native", "launched", "scripted"])
def test_arguments_and_variables_arrive_byte_for_byte(runs, name):
    run = runs[name]
    run.assert_completes()
    assert run.read("args").split("\0")[:-1] == AWKWARD
    assert VARIABLES.items() <= dict(entry.split("=", 1) for entry in run.read("env").split("\0")[:-1]).items()
    assert (len(run.objects) == 1) == (name == "native")


def test_steps_run_in_order_and_post_commands_on_the_leader(runs):
    run = runs["steps"]
    run.assert_completes()
    lines = run.read("steps").splitlines()
    main = f"set /tmp {WORKSPACE}/runs/{run.id}/{run.id}"
    assert [line for line in lines if line.split()[1] == "0"] == ["pre 0", f"main 0 {main}", "post 0"]
    assert [line for line in lines if line.split()[1] == "1"] == ["pre 1", f"main 1 {main}"]
    assert (run.read("exit"), run.read("exit.1")) == ("0\n", "0\n")


def test_post_commands_can_run_on_every_rank(runs):
    runs["everywhere"].assert_completes()
    assert {path.name for path in runs["everywhere"].folder.iterdir()} == {"post-0", "post-1"}


def test_supporting_files_arrive_whole_for_a_user_other_than_root(runs):
    run = runs["supporting"]
    run.assert_completes()
    assert "/tao-run/helpers/tool.sh was given this" in run.log()
    assert (run.folder / "blob").read_bytes() == BLOB


def test_an_action_request_gets_its_mounts_and_only_its_forwarded_variables(site, runs):
    runs["request"].assert_completes()
    assert (site.volume / "staged/out/copy").read_text() == "staged input\n" * 2
    assert (site.volume / "staged/out/env").read_text() == "from-the-secret  fast\n"
    assert "Read-only file system" in runs["request"].log()


def test_a_stopped_command_may_save_its_work_but_is_no_success(site, runs):
    run = runs["stopped"]
    run.await_log("working")
    site.kubectl("exec", run.pods()[0]["metadata"]["name"], "--", "kill", "-TERM", "1")
    assert run.outcome() == "Failed"
    assert {path.name for path in run.folder.iterdir()} == {"saved", "exit"}
    assert run.read("exit") == "143\n"


def test_a_resumed_run_carries_on_in_the_earlier_folder(site, runs):
    first = runs["first"]
    first.assert_completes()
    carry_on = 'cat /results/epoch {results_dir}/epoch "$TAO_RESULTS_ROOT/$TAO_JOB_ID/epoch" >/results/seen'
    second = site.compile("first", spec(carry_on), "--resume", first.id).apply()
    second.assert_completes()
    assert first.read("seen") == "7\n" * 3
    assert not second.folder.exists()


def test_resuming_a_run_that_left_nothing_fails(site, runs):
    assert runs["mistyped"].outcome() == "Failed"
    assert "nothing to resume" in runs["mistyped"].log()
    assert not (site.volume / "runs/first-00000000/late").exists()


def test_the_ranks_of_a_job_set_find_each_other_again_and_resume(runs):
    run = runs["flaky"]
    assert run.outcome(f"{run.id}-node-0") == "Failed"
    run.assert_completes(play_job_set(run, again=True))
    assert run.read("resumed-0") == run.read("resumed-1") == "resumed\n"
