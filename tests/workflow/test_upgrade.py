"""A new compiler never restarts a run."""

import json

import pytest

from support.repository import build_with_older_compiler, commit_all, git

RUN = "runs:\n  grpo:\n    recipe: grpo.yaml\n    infra: infra.yaml\n"


@pytest.fixture
def held(project):
    project.write("tao.yaml", RUN)
    build_with_older_compiler(project)
    return project


def run_id(project, variant="base"):
    return project.record("grpo")["variants"][variant]["id"]


def rules(project):
    return [found["rule"] for found in project.check()]


def test_the_output_stays_and_check_passes(held):
    before = held.tree()
    held.append("grpo.yaml", "# a comment\n")
    held.write("infra.yaml", "".join(reversed(held.read("infra.yaml").splitlines(keepends=True))))
    assert "output-held" in held.build().stderr
    assert held.tree() == before
    assert rules(held) == ["output-held"]


@pytest.mark.parametrize("edit", [False, True])
def test_a_relaunch_or_an_edit_takes_the_new_output(held, edit):
    before = run_id(held)
    if edit:
        held.replace("grpo.yaml", "example/model", "example/other")
    held.build(*([] if edit else ["--relaunch", "grpo"]))
    assert run_id(held) != before
    assert rules(held) == []


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("infra.yaml", "1.10", "1.1"),
        ("grpo.yaml", "cluster:", "description: null\ncluster:"),
        ("profiles/site.yaml", "yes", "true"),
        ("profiles/site.yaml", "nodeSelector", "tolerations: null\nnodeSelector"),
    ],
)
def test_an_edit_that_is_easy_to_overlook_is_not_taken_for_an_upgrade(project, file, old, new):
    project.append("infra.yaml", "launch: {env: {DATA_VERSION: 1.10}}\n")
    project.write("profiles/site.yaml", "defaults: gb300\nnodeSelector: {reserved: yes}\n")
    project.write("tao.yaml", RUN + "    profile: site\n    overlays: [debug]\n")
    project.build()
    before = run_id(project)
    project.replace(file, old, new)
    project.build()
    assert run_id(project) != before


@pytest.mark.parametrize("meant", [False, True])
def test_the_hook_refuses_the_restart_that_an_undone_edit_leaves(held, meant):
    before = run_id(held)
    commit_all(held.root)
    for old, new in (("example/model", "example/other"), ("example/other", "example/model")):
        held.replace("grpo.yaml", old, new)
        held.build()
    git(held.root, "add", "--all")
    said = held.run("hook", status=1).stderr
    assert f"would restart `{before}`" in said
    held.run("hook", "--allow-restarts", status=0)
    if meant:
        held.build("--relaunch", "grpo")
        git(held.root, "add", "--all")
    else:
        git(held.root, *said.partition("`git ")[2].partition("`")[0].split())
    held.run("hook", status=0)
    assert (run_id(held) != before) == meant


def test_edited_output_is_neither_held_nor_rewritten(held):
    held.append("out/grpo/base/files/recipe.yaml", "extra: 1\n")
    before = held.tree()
    assert held.places() == [("relaunch-needed", "out/grpo/base/files/recipe.yaml", 1)]
    held.run("build", status=1)
    assert held.tree() == before


def test_an_edited_record_is_stale(project):
    project.write("tao.yaml", RUN)
    project.build()
    before, record = project.tree(), project.record("grpo")
    record["variants"]["base"]["gpus"] = 1
    project.write("out/grpo/run.json", json.dumps(record))
    assert rules(project) == ["output-stale"]
    project.build()
    assert project.tree() == before


@pytest.mark.parametrize("line", ["    onReplace: cancel\n", "formats: [kustomize, helm]\n"])
def test_an_edit_that_starts_nothing_on_its_own_does_not_restart_a_held_run(held, line):
    held.write("tao.yaml", RUN + line)
    assert "relaunch-needed" in held.run("build", status=1).stderr


def test_on_replace_changes_the_policy_but_not_the_id(project):
    project.write("tao.yaml", RUN)
    project.build()
    before = run_id(project)
    project.write("tao.yaml", RUN + "    onReplace: cancel\n")
    project.build()
    assert run_id(project) == before
    assert "Prune=false" not in project.read("out/grpo/base/rayjob.yaml")


def test_a_held_run_can_be_deployed_elsewhere(held):
    before, old_id = held.tree("out/grpo/base"), run_id(held)
    for ending, environment in (("gitops: flux\n", "default"), ("    deploy: {prod: base}\ngitops: flux\n", "prod")):
        held.write("tao.yaml", RUN + ending)
        assert "output-stale" in rules(held)
        held.build()
        assert held.tree("out/_gitops").keys() - {"default/.gitkeep"} == {f"{environment}/grpo.yaml"}
        assert old_id in held.read(f"out/_gitops/{environment}/grpo.yaml")
        assert (held.tree("out/grpo/base"), rules(held)) == (before, ["output-held"])


def test_a_variant_that_runs_nowhere_holds_nothing_back(project):
    project.write("overlays/prod.yaml", "recipe: {grpo: {max_num_steps: 5}}\n")
    project.write("tao.yaml", RUN + "    overlays: [prod]\n    deploy: {production: prod}\n")
    build_with_older_compiler(project)
    before = run_id(project, "prod")
    project.replace("overlays/prod.yaml", "5", "6")
    project.build()
    assert run_id(project, "prod") != before


def test_resuming_in_a_held_runs_folder_is_noticed(held):
    held.write("tao.yaml", f"{RUN}  more: {{recipe: grpo.yaml, infra: infra.yaml, resume: {run_id(held)}}}\n")
    assert "warning[shared-folder]" in held.build().stderr


def test_only_variants_in_one_environment_collide(project):
    project.append("grpo.yaml", "checkpointing: {checkpoint_dir: /mnt/work/fixed}\n")
    second = "  other: {recipe: grpo.yaml, infra: infra.yaml, deploy: {%s: base}}\n"
    for environment, status in (("staging", 0), ("production", 1)):
        project.write("tao.yaml", RUN + "    deploy: {production: base}\n" + second % environment)
        assert ("shared-folder" in project.run("build", status=status).stderr) == bool(status)


def test_the_digest_of_inputs_is_the_same_in_every_version(project):
    """If it changes, no run is held, and the upgrade restarts each one whose output differs."""
    project.write("profiles/site.yaml", "defaults: gb300\nnodeSelector: {reserved: yes}\n")
    project.write("site.yaml", "image: example.com/train:1\nworkspace: {kind: pvc, pvcName: a, mountPath: /a}\n")
    project.write("dino.yaml", "tao: {model: dino, action: train, gpus: 4}\ntrain: {num_epochs: 12}\n")
    project.write("sft.yaml", "sft: {max_num_steps: 5}\ncluster: {num_nodes: 1, gpus_per_node: 8}\n")
    settings = {"infra": "site.yaml", "profile": "site", "fit": True, "overlays": ["debug"]}
    project.write("tao.yaml", {"runs": {run: {"recipe": f"{run}.yaml"} | settings for run in ("dino", "sft")}})
    project.build()
    variants = [variant for run in ("dino", "sft") for variant in project.record(run)["variants"].values()]
    assert [variant["inputs"][:8] for variant in variants] == ["9f8dd8b1", "31242322", "e53444a5", "741f61f2"]
