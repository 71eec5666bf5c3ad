"""A run's name follows from its content, and from nothing else."""

import pytest

from support.project import only


def name(project, *arguments, recipe="grpo.yaml", kind="RayJob"):
    return only(project.render(recipe, *arguments), kind)["metadata"]["name"]


@pytest.mark.parametrize(
    "change",
    [["grpo.max_num_steps=7"], ["infra.image=example.com/train:2"], ["--attempt", "2"], ["--resume", "grpo-0"]],
)
def test_a_changed_run_has_a_new_name(project, change):
    assert name(project, *change) != name(project)


def test_what_does_not_change_the_run_keeps_its_name(project):
    before = name(project)
    project.write("infra.yaml", "# moved about\n" + "".join(reversed(project.read("infra.yaml").splitlines(True))))
    project.replace("grpo.yaml", "num_nodes: 4", "num_nodes: ${mul:2,2}  # the same")
    assert name(project, "infra.onReplace=cancel", "infra.submit.localDashboardPort=9000") == before


def test_long_and_odd_names_are_cut_to_fit(project, cluster):
    for given in ("9_Lives." + "x" * 100, "日本語"):
        assert len(name(project, "--name", given)) <= 47
        cluster.assert_accepts(
            [
                *project.render("grpo.yaml", "--name", given),
                *project.render("dino.yaml", "--name", given, "tao.nodes=11"),
            ]
        )


def test_a_run_frees_its_gpus_and_happens_once(project):
    ray, job = only(project.render("grpo.yaml"), "RayJob")["spec"], only(project.render("dino.yaml"), "Job")["spec"]
    assert (ray["submissionMode"], ray["shutdownAfterJobFinishes"], ray["ttlSecondsAfterFinished"]) == (
        "HTTPMode",
        True,
        0,
    )
    assert "runtimeEnvYAML" not in ray
    assert job["backoffLimit"] == 0 and "ttlSecondsAfterFinished" not in job
