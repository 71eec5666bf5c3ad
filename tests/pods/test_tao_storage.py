"""Storage tiers B and C, against rclone's own S3 server in the node's private network."""

import json

import pytest

from support.cluster import eventually
from support.needs import program
from support.pods import BUSYBOX, NODE_ADDRESS, PATIENCE, WORKSPACE, play_job_set, serving, with_rclone
from support.tao import bundle, declared, spec

ENDPOINT = f"http://{NODE_ADDRESS}:9000"
KEY, SECRET = "test-key", "test-secret"
OBJECTS = {
    "data/coco/a.jpg": "image a\n",
    "data/coco/deep/b.jpg": "image b\n",
    "data/my weights $1.pth": "weights\n",
}
INPUTS = [
    declared("images", "s3://data/coco/", "folder"),
    declared("weights", "s3://data/my weights $1.pth"),
    declared("extra", "s3://data/absent.pth", optional=True),
]
TRAIN = """\
value() { sed -n "s/^ *\\"$1\\": \\"\\(.*\\)\\".*/\\1/p" {config_path}; }
cd {results_dir}
cat "$(value images)/a.jpg" "$(value images)/deep/b.jpg" "$(value weights)" >model.pth
cp {config_path} spec.json
mkdir -p logs cache/deep .tao
touch logs/kept logs/dropped.tmp cache/deep/dropped .tao/dropped
"""
UPLOADED = {"model.pth", "spec.json", "logs/kept"}
# Each rank keeps a shard of its own, and counts in it. The first start fails.
COUNT = """\
cd /results
echo step >>shard-$NODE_RANK
if [ "$NODE_RANK" = 0 ]; then [ -L latest ] || ln -s shard-0 latest; fi
echo counted
if [ "$(wc -l <shard-$NODE_RANK)" = 1 ]; then while :; do sleep 1; done; fi
[ -L latest ] && [ ! -e .tao/check-9 ]
"""
# Rank 0 has a file in hand when rank 1 ends.
LINGER = """\
cd {results_dir}
if [ "$NODE_RANK" = 0 ]; then
  touch half-written
  until [ -e go ]; do sleep 1; done
  rm half-written go
else
  until [ -e half-written ]; do sleep 1; done
  echo shard >shard-1
fi
"""
NO_WORKSPACE = {"workspace": None}


@pytest.fixture(scope="module")
def s3(site, tmp_path_factory):
    """The server's folder, where each bucket is a folder."""
    root = tmp_path_factory.mktemp("s3")
    for name, content in OBJECTS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    (root / "out/results/other-run").mkdir(parents=True)  # the server removes folders that become empty
    site.secret("aws", AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET, AWS_ENDPOINT_URL=ENDPOINT)
    site.secret("old", ACCESS_KEY=KEY, SECRET_KEY=SECRET, S3_ENDPOINT_URL=ENDPOINT, CLOUD_REGION="test-1")
    site.secret("wrong", AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY="wrong", AWS_ENDPOINT_URL=ENDPOINT)
    options = ("--addr", ENDPOINT.removeprefix("http://"), "--auth-key", f"{KEY},{SECRET}")
    with serving(site.node, program("rclone"), "serve", "s3", root, "--config=/dev/null", *options):
        yield root


def moving(site, name, recipe, *arguments, secret="aws", storage=None, env=None, launch=None, **infra):
    own = {"RCLONE_RETRIES": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    storage = {"image": BUSYBOX, "secret": secret, "bucket": "out"} | (storage or {})
    launch = {"env": own | (env or {})} | (launch or {})
    return site.compile(
        name, recipe, *arguments, storage=storage, launch=launch, **{"podTemplate": with_rclone()} | infra
    )


@pytest.fixture(scope="module")
def runs(site, s3):
    train = bundle(TRAIN, config_format="json", declared_inputs=INPUTS, upload_excludes=["*.tmp", "cache/*"])
    missing = bundle("touch /results/late # {config_path}", declared_inputs=[declared("x", "s3://data/absent")])
    write = "echo partial >{results_dir}/checkpoint; echo written; "
    as_user = with_rclone()
    as_user["spec"]["containers"][0]["securityContext"] = {"runAsUser": 1000}
    own_keys = {name: {"name": "aws"} for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    small = {"training": {"worker": {"memory": "32Mi"}}}
    early = moving(site, "early", bundle("cat", args=[INPUTS[1]["uri"]], declared_inputs=INPUTS[1:2]))
    site.node.apply(early.objects[2:])
    eventually(lambda: "makes way" in early.all_logs(), PATIENCE)
    count = moving(site, "count", spec(COUNT, tao={"nodes": 2, "restarts": 1}), **NO_WORKSPACE)
    play_job_set(count)
    return {"count": count} | site.start(
        {
            "early": early,
            "deaf": moving(site, "deaf", spec(f"trap '' TERM; {write} sleep 9999"), **NO_WORKSPACE),
            "b": moving(site, "b", train, secret="later"),
            "c": moving(site, "c", train, secret="old", podTemplate=as_user, **NO_WORKSPACE),
            "b-missing": moving(site, "b-missing", missing),
            "c-missing": moving(site, "c-missing", missing, **NO_WORKSPACE),
            "failed": moving(site, "failed", spec(write + "exit 3"), **NO_WORKSPACE),
            "killed": moving(site, "killed", spec(write + "tail /dev/zero"), resources=small, **NO_WORKSPACE),
            "refused": moving(site, "refused", spec("echo trained"), secret="wrong", **NO_WORKSPACE),
            "blocked": moving(site, "blocked", spec(write + "until [ -e /tmp/go ]; do sleep 1; done"), **NO_WORKSPACE),
            "shared": moving(
                site,
                "shared",
                spec(LINGER, tao={"nodes": 2}, weights=INPUTS[1]["uri"]),
                workspace={"pvcName": "workspace", "mountPath": "/results"},
            ),
            "apart": moving(
                site,
                "apart",
                spec(write + "true", results_dir=f"{WORKSPACE}/mine"),
                secret=None,
                storage={"bucket": None, "endpoint": ENDPOINT},
                env={"S3_BUCKET_NAME": "out"},
                launch={"secretEnv": own_keys},
            ),
        }
    )


def uploaded(s3, run):
    top = s3 / "out/results" / run.id
    return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}


def exit_codes(run):
    statuses = run.pods()[0]["status"]["containerStatuses"]
    return {one["name"]: one["state"]["terminated"]["exitCode"] for one in statuses}


def assert_trained(s3, run):
    run.assert_completes()
    files = uploaded(s3, run)
    assert files.keys() == UPLOADED
    assert files["model.pth"] == "".join(OBJECTS.values())
    assert json.loads(files["spec.json"])["extra"] == ""


def test_tier_b_holds_no_gpu_while_it_stages_even_if_all_is_applied_at_once(site, s3, runs):
    runs["deaf"].await_log("written", container="tao")
    site.kubectl("delete", "job", runs["deaf"].id, "--wait=false")  # for a later test, since it takes a while
    # The staging pod has a node, but cannot start until its Secret is there.
    run = runs["b"]
    eventually(lambda: any(pod["spec"].get("nodeName") for pod in run.pods("stage")), PATIENCE)
    (waiting,) = eventually(lambda: [pod for pod in run.pods() if "anti-affinity" in str(pod["status"])], PATIENCE)
    assert "nodeName" not in waiting["spec"]
    site.secret("later", AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET, AWS_ENDPOINT_URL=ENDPOINT)
    assert_trained(s3, run)
    assert run.read("model.pth") == "".join(OBJECTS.values())
    assert len(list(run.folder.glob("inputs/*/coco/deep/b.jpg"))) == 1


def test_tier_c_fetches_and_uploads_with_the_old_credential_names(s3, runs):
    assert_trained(s3, runs["c"])


@pytest.mark.parametrize("name", ["b-missing", "c-missing"])
def test_a_missing_input_fails_the_run_before_it_starts(s3, runs, name):
    run = runs[name]
    assert run.outcome() == "Failed"
    assert "there is nothing at s3://data/absent" in run.all_logs()
    assert not (run.folder / "late").exists() and not uploaded(s3, run)


@pytest.mark.parametrize(("name", "code"), [("failed", 3), ("killed", 137)])
def test_results_are_uploaded_after_a_failure_and_after_a_kill(s3, runs, name, code):
    assert runs[name].outcome() == "Failed"
    assert exit_codes(runs[name]) == {"tao": code, "upload": 0}
    assert uploaded(s3, runs[name]) == {"checkpoint": "partial\n"}


def test_a_wrong_key_fails_the_run_before_it_trains(runs):
    assert runs["refused"].outcome() == "Failed"
    logs = runs["refused"].all_logs()
    assert "cannot write to s3://out/results" in logs and "trained" not in logs


def test_a_failed_upload_fails_the_run(site, s3, runs):
    run = runs["blocked"]
    run.await_log("written", container="tao")
    (s3 / "out/results" / run.id / "checkpoint/in-the-way").mkdir(parents=True)
    site.kubectl("exec", run.pods()[0]["metadata"]["name"], "-c", "tao", "--", "touch", "/tmp/go")
    assert run.outcome() == "Failed"
    assert exit_codes(run)["tao"] == 0 and exit_codes(run)["upload"] != 0


def test_a_results_folder_of_the_users_choice_is_uploaded_with_the_runs_own_credentials(site, s3, runs):
    runs["apart"].assert_completes()
    assert uploaded(s3, runs["apart"]) == {"checkpoint": "partial\n"}
    assert (site.volume / "mine/checkpoint").exists()


def test_on_a_shared_volume_a_rank_that_ends_first_leaves_the_upload_to_rank_0(s3, runs):
    run = runs["shared"]
    eventually(lambda: "rank 0 is still at work" in run.all_logs(), PATIENCE)
    (run.folder / "go").touch()
    run.assert_completes()
    assert uploaded(s3, run) == {"shard-1": "shard\n"}


def test_a_restart_and_a_resume_carry_on_from_what_each_rank_uploaded(site, s3, runs):
    run = runs["count"]
    for rank in (0, 1):
        run.await_log("counted", rank=rank, container="tao")
    run.assert_completes(play_job_set(run, again=True))
    assert uploaded(s3, run) == {"shard-0": "step\n" * 2, "shard-1": "step\n" * 2, "latest.rclonelink": "shard-0"}
    others_check = s3 / "out/results" / run.id / ".tao/check-9"  # a real one goes while it is being fetched
    others_check.parent.mkdir(exist_ok=True)
    others_check.touch()
    moving(site, "count", spec(COUNT), "--resume", run.id, **NO_WORKSPACE).apply().assert_completes()
    assert uploaded(s3, run)["shard-0"] == "step\n" * 3


def test_a_pod_that_comes_before_the_staging_job_makes_way_for_another(runs):
    runs["early"].assert_completes()
    assert all(text in runs["early"].all_logs() for text in ("makes way", "weights\n"))


def test_results_are_uploaded_when_a_cancelled_command_will_not_stop(site, s3, runs):
    run = runs["deaf"]
    if site.kubectl("get", "job", run.id, check=False).returncode == 0:
        run.await_log("written", container="tao")
        site.kubectl("delete", "job", run.id, "--wait=false")
    assert eventually(lambda: uploaded(s3, run), PATIENCE) == {"checkpoint": "partial\n"}
