"""`run` and `cluster`: nrl-k8s's flags, and reuse of long-lived clusters."""

import random

from applier.helpers import read_until
from support.project import load_all, only

RUN = ("run", "grpo.yaml", "--infra", "infra.yaml")


def shown(apply, *flags, **env):
    return load_all(apply(*RUN, "--dry-run", *flags, **env).stdout)


def test_the_login_and_the_context_fill_in_only_what_the_files_leave_open(apply):
    def placed(*flags):
        metadata = shown(apply, *flags)[-1]["metadata"]
        return metadata["namespace"], metadata["labels"]["tao-compile/owner"]

    apply.infra(namespace=None)
    assert placed() == (apply.namespace, "first-user")
    apply.infra(namespace="default")
    apply.project.append("tao.yaml", "user: team\n")
    assert placed() == ("default", "team")
    assert placed("-n", "other", "--user", "second") == ("other", "second")


def test_rayjob_flags(apply):
    job = only(shown(apply, "--rayjob-name", "named", "--ttl", "60"), "RayJob")
    assert job["metadata"]["name"].startswith("named-") and job["spec"]["ttlSecondsAfterFinished"] == 60
    objects = shown(apply, "--no-shutdown", "--code-source", "image", "--code-path", "/opt/code")
    assert only(objects, "RayJob")["spec"]["shutdownAfterJobFinishes"] is False
    assert "cd /opt/code" in only(objects, "ConfigMap")["data"]["launch.sh"]


def test_a_flag_that_does_not_apply_is_refused(apply):
    for flags in (
        ["--mode", "batch"],
        ["--replace"],
        ["--submitter", "exec"],
        ["--ttl", "5", "--no-shutdown"],
        ["--ttl", "5", "--raycluster"],
        ["--skip-daemons", "--raycluster"],
        ["--code-path", "/opt", "--code-source", "upload"],
    ):
        assert flags[0] in apply(*RUN, *flags, status=2).stderr
    assert not apply.names()


def test_an_upload_that_is_missing_or_too_large_starts_nothing(apply):
    upload = ("--raycluster", "--mode", "interactive")
    assert "no code to upload" in apply(*RUN, *upload, status=1).stderr
    with (apply.project.write("nemo_rl/weights.bin", b"")).open("wb") as file:
        file.write(random.Random(0).randbytes(2**20) * 101)
    assert "nemo_rl/weights.bin (101 MiB)" in apply(*RUN, *upload, status=1).stderr
    assert not apply.names()


def test_clusters_go_up_by_target_are_reused_unless_they_drift_and_go_down(apply):
    claims = {"network": {"claims": {"roce": {"deviceClass": "roce", "count": 1}}}}
    apply.on_fake_nodes([apply.fake_node(number) for number in range(3)], claims, kuberay={"generation": {"nodes": 2}})
    files = ("grpo.yaml", "--infra", "infra.yaml")
    up = ("cluster", "up", *files, "--target", "kuberay.generation", "--skip-check", "devices")

    def uid():
        return apply.get("raycluster", "grpo-generation")["metadata"]["uid"]

    process = apply.start(*up)
    read_until(process.stderr, "not ready yet")
    apply.set_status("raycluster", "grpo-generation", state="ready")
    apply.finish(process)
    first = uid()
    assert apply.names() == {"RayCluster/grpo-generation"} and apply.names("resourceclaimtemplates")
    assert "applied" not in apply(*up, "--recreate").stderr  # the server's defaults are not drift
    changed = (*up, "infra.kuberay.generation.nodes=3", "--no-wait")
    assert "--recreate" in apply(*changed, status=1).stderr
    assert "belongs to first-user" in apply(*changed, "--recreate", "--yes", "--user", "second", status=1).stderr
    assert uid() == first
    apply(*changed, "--recreate", "--yes")
    assert uid() != first

    assert "kuberay.training" in apply("cluster", "down", *files, "--target", "kuberay.gym", status=2).stderr
    apply("cluster", "down", "grpo-generation", "--yes", "--user", "second", status=1)
    apply("cluster", "down", *files, "--yes")
    assert not apply.names("rayclusters,resourceclaimtemplates")
