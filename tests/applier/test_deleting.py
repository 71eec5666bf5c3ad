"""What `cancel`, `prune` and the end of `--wait` take away, and above all what they leave."""

from applier.helpers import name_of, read_until, thing
from support.repository import commit_all, git

FLUX = "kustomize.toolkit.fluxcd.io/name=runs"


def succeed(apply, *names):
    for name in names:
        apply.set_status("rayjob", name, jobDeploymentStatus="Complete", jobStatus="SUCCEEDED")


def test_side_clusters_are_recorded_from_the_start_and_go_with_the_run(apply):
    apply.on_fake_nodes([apply.fake_node(0), apply.fake_node(1)], kuberay={"generation": {"nodes": 1}})
    run_id = name_of(apply.render("grpo.yaml")[-1])
    apply("submit", "run.yaml", "--timeout", "0", status=124)
    assert apply.names() == {"RayCluster/grpo-generation"}
    assert apply.json("status", run_id)["reason"] == "NotLaunched"
    apply.set_status("raycluster", "grpo-generation", state="ready")
    process = apply.start("submit", "run.yaml", "--wait")
    read_until(process.stderr, "applied RayJob/")
    succeed(apply, run_id)
    apply.finish(process)
    assert apply.names() == {f"RayJob/{run_id}"}

    second = name_of(apply.render("grpo.yaml", "--attempt", "2")[-1])
    apply("submit", "run.yaml", "--timeout", "0", status=124)
    apply("cancel", second, "--yes")
    assert apply.names() == {f"RayJob/{run_id}"}
    assert {record["terminal_state"] for record in apply.records()} == {"COMPLETE", "CANCELED"}
    assert "--attempt" in apply("submit", "run.yaml", status=1).stderr


def test_cancel_asks_respects_owners_warns_of_gitops_and_spares_what_is_shared(apply):
    apply.on_fake_nodes([], kuberay={"generation": {"nodes": 1}})
    run_id = name_of(apply.placed("grpo.yaml", "--user", "second-user"))
    apply.kubectl("label", "rayjob", run_id, FLUX)
    apply.add(thing("v1", "Secret", "wandb", apply.namespace))
    before = apply.names()
    assert "belongs to second-user" in apply("cancel", "grpo", "--yes", status=1).stderr
    assert "Flux applied" in apply("cancel", "grpo", "--force", stdin="n\n", status=1).stderr
    assert "cluster down" in apply("cancel", "grpo-generation", "--yes", status=1).stderr
    assert apply.names() == before
    assert "cluster down grpo-generation" in apply("cancel", "grpo", "--force", stdin="y\n").stderr
    assert apply.names() == {"RayCluster/grpo-generation", "Secret/wandb"}


def test_an_old_run_does_not_take_the_side_cluster_that_another_submit_wants(apply):
    apply.on_fake_nodes([apply.fake_node(0), apply.fake_node(1)], kuberay={"generation": {"nodes": 1}})
    apply.project.append("tao.yaml", "user: team\n")
    old = name_of(apply.render("grpo.yaml")[-1])
    process = apply.start("submit", "run.yaml")
    read_until(process.stderr, "not ready yet")
    apply.set_status("raycluster", "grpo-generation", state="ready")
    assert "grpo-generation will outlast the run" in apply.finish(process).stderr
    succeed(apply, old)

    apply.set_status("raycluster", "grpo-generation", state=None)
    new = name_of(apply.render("grpo.yaml", "--attempt", "2")[-1])
    process = apply.start("submit", "run.yaml")
    read_until(process.stderr, "not ready yet")
    apply("cancel", old, "--yes")
    assert apply.names() == {"RayCluster/grpo-generation"}

    # Once it is asked for by itself it stays, and a submit that was canceled meanwhile goes no further.
    apply("cluster", "up", "grpo.yaml", "--infra", "infra.yaml", "--target", "kuberay.generation", "--no-wait")
    apply("cancel", new, "--yes")
    apply.set_status("raycluster", "grpo-generation", state="ready")
    assert "while this submit waited" in apply.finish(process, status=1).stderr
    assert apply.names() == {"RayCluster/grpo-generation"}


def test_a_deployment_is_not_changed_under_a_live_run(apply):
    def sandbox(port):
        pod = {"containers": [{"name": "sandbox", "ports": [{"containerPort": port}]}]}
        spec = {
            "selector": {"matchLabels": {"app": "s"}},
            "template": {"metadata": {"labels": {"app": "s"}}, "spec": pod},
        }
        return {"sandbox": {"name": "sandbox", "spec": spec}}

    apply.on_fake_nodes([apply.fake_node()], deployments=sandbox(6000))
    live = name_of(apply.placed("grpo.yaml"))
    apply.on_fake_nodes([], deployments=sandbox(6001))
    apply.render("grpo.yaml", "--name", "other")
    assert f"would restart it under {live}" in apply.findings()
    succeed(apply, live)
    stderr = apply("preflight", "run.yaml", status=1).stderr
    assert "restart" not in stderr and "Another tool applied" in stderr


def test_submitting_another_owners_files_does_not_make_their_run_yours_to_replace(apply):
    apply.on_fake_nodes([])
    theirs = ("grpo.yaml", "--raycluster", "--user", "second-user")
    live = name_of(apply.placed(*theirs))
    apply.render(*theirs, "--attempt", "2")
    assert f"{live} belongs to second-user" in apply("submit", "run.yaml", "--replace", "--yes", status=1).stderr
    assert apply.names("rayjobs") == {f"RayJob/{live}"}


def test_a_runs_credentials_stay_while_another_reads_them(apply):
    apply.on_fake_nodes([], launch={"secretEnv": {"HF_TOKEN": {"name": "grpo-creds"}}})
    first = name_of(apply.placed("grpo.yaml"))
    apply("secret", "run", "run.yaml", HF_TOKEN="twelve-chars")
    apply.placed("grpo.yaml", "--name", "other")
    apply("cancel", first, "--yes")
    assert apply.names("secrets") == {"Secret/grpo-creds"}


def test_a_failed_teardown_keeps_the_exit_status_of_a_failed_run(apply):
    name = name_of(apply.placed("grpo.yaml"))
    apply.set_status("rayjob", name, jobDeploymentStatus="Failed", message="failed with exit code 7")
    apply.wrap_kubectl('[ "$1" = delete ] && echo "the server says no" >&2 && exit 1')
    assert "clearing up after it failed" in apply("submit", "run.yaml", "--wait", status=7).stderr


def test_prune_takes_only_your_finished_runs_that_have_left_this_out(apply):
    project, files = apply.project, {"recipe": "grpo.yaml", "infra": "infra.yaml"}

    def built(*names, **settings):
        project.write("tao.yaml", {"runs": {name: dict(files) for name in names}} | settings)
        project.build()
        return {name: project.record(name)["variants"]["base"]["id"] for name in names}

    def pruned(*flags):
        listed = apply("prune", "--dry-run", *flags).stdout
        return {name for name, run_id in runs.items() if run_id in listed}

    runs = built("theirs", user="second-user")
    apply.kubectl("apply", "--server-side", "-k", project.root / "out/theirs/base")
    commit_all(project.root)
    runs |= built("kept", "live", "flux")
    for name in ("kept", "live", "flux"):
        apply.kubectl("apply", "--server-side", "-k", project.root / f"out/{name}/base")
    commit_all(project.root)
    git(project.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    runs |= built("uncommitted")
    apply("submit", "out/uncommitted", "--skip-check", "capacity")
    built("kept")
    commit_all(project.root)
    runs |= {name: name_of(apply.placed("grpo.yaml", "--name", name)) for name in ("elsewhere", "deployed-elsewhere")}
    apply.kubectl("label", "rayjob", runs["flux"], runs["deployed-elsewhere"], FLUX)
    succeed(apply, *(run_id for name, run_id in runs.items() if name != "live"))

    assert pruned() == {"uncommitted"}
    assert pruned("--all", "--force") == {"uncommitted", "elsewhere", "theirs"}
    git(project.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    before = apply.names()
    apply("prune", status=1)
    apply("prune", "--yes")
    gone = {f"{kind}/{runs[name]}" for kind in ("RayJob", "ConfigMap") for name in ("uncommitted", "flux")}
    assert before - apply.names() == gone
