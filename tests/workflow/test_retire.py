"""`retire`."""

import pytest

from support.project import PROJECT

HEAD = "# Our runs.\ngitops: flux   # not argocd\nruns:\n"
GRPO = "    grpo:\n        recipe:   grpo.yaml  # the long one\n        infra: 'infra.yaml'\n"
DINO = "    dino:\n        recipe: dino.yaml\n        infra: infra.yaml\n        set:\n          - train.num_epochs=3\n"
SWEEP = "runs:\n  sweep:\n    recipe: grpo.yaml\n    infra: infra.yaml\n    matrix:\n      grpo.val_period:%s"


def retired(project, text, *runs):
    project.write("tao.yaml", text.encode())
    project.build()
    project.run("retire", *runs, status=0)
    assert project.check() == []
    return project.read("tao.yaml")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_other_byte_stays(project, ending):
    before, after = (f"\ufeff{HEAD}{run}\n    # About grpo.\n{GRPO}".replace("\n", ending) for run in (DINO, ""))
    assert retired(project, before, "dino") == after
    assert not any("dino" in path for path in project.tree())


def test_the_last_run_can_go_and_its_environments_folder_stays(project):
    project.write("out/grpo/notes.txt", "mine\n")
    assert retired(project, HEAD + GRPO + DINO, "grpo", "dino") == HEAD
    assert list(project.tree()) == ["_gitops/default/.gitkeep", "grpo/notes.txt"]


def test_a_flow_map(project):
    entry = "{recipe: grpo.yaml, infra: infra.yaml}"
    assert retired(project, f"runs: {{a: {entry}, b: {entry}, 3: {entry}}}\n", "a", "3") == f"runs: {{b: {entry}}}\n"
    assert retired(project, f"runs: {{a: {entry}, b: {entry}, 3: {entry}}}\n", "b", "3") == f"runs: {{a: {entry}}}\n"


@pytest.mark.parametrize(("run", "kept"), [("a", "b"), ("b", "a")])
def test_an_anchor_that_another_run_uses_survives(project, run, kept):
    text = "# Ours.\nruns:\n  a: &common\n    recipe: grpo.yaml\n    infra: infra.yaml\n  b:\n    <<: *common\n"
    assert retired(project, text, run).startswith("# Ours.\n")
    assert {path.partition("/")[0] for path in project.tree()} == {kept}


@pytest.mark.parametrize(
    ("before", "after"), [(" [1, 2, 3]\n", " [2]\n"), ("\n      - 1\n      - 2\n      - 3\n", "\n      - 2\n")]
)
def test_points_of_a_matrix(project, before, after):
    assert retired(project, SWEEP % before, "sweep-val-period-1", "sweep-val-period-3") == SWEEP % after


def test_a_point_whose_values_others_need_is_refused(project):
    text = SWEEP % " [1, 2]\n      grpo.max_num_steps: [5, 6]\n"
    project.write("tao.yaml", text)
    assert "stays" in project.run("retire", "sweep-max-num-steps-5-val-period-1", status=1).stderr
    assert "Did you mean `sweep`" in project.run("retire", "swep", status=1).stderr
    assert project.read("tao.yaml") == text


def test_another_runs_error_is_not_in_the_way(project):
    project.write("tao.yaml", PROJECT)
    project.build()
    before = project.tree("out/grpo")
    project.write("grpo.yaml", "{")
    project.run("retire", "dino", status=0)
    assert project.tree("out/grpo") == before and not (project.root / "out/dino").exists()


def test_the_printed_command_tears_a_long_lived_cluster_down(project, cluster):
    namespace = cluster.namespace()
    project.replace("infra.yaml", "namespace: default", f"namespace: {namespace}")
    project.write("tao.yaml", "runs:\n  grpo: {recipe: grpo.yaml, infra: infra.yaml, raycluster: true}\n")
    project.build()
    cluster.kubectl("apply", "--server-side", "--kustomize", project.root / "out/grpo/base")
    kinds = ("rayclusters,computedomains,resourceclaimtemplates", "--namespace", namespace)
    assert len(cluster.get(*kinds)["items"]) == 3
    cluster.kubectl(*project.run("retire", "grpo", status=0).stdout.split()[1:])
    assert cluster.get(*kinds)["items"] == []
