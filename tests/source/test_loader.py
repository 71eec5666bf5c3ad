"""What NeMo-RL adds to OmegaConf, and where diagnostics point."""

import yaml
from omegaconf import OmegaConf

from support.project import environment, only, pod_templates

ARGUMENTS = ("grpo.yaml", "--infra", "infra.yaml")


def test_later_parents_win_and_each_is_relative_to_its_child(project):
    project.write("lib/deep/root.yaml", "a: {x: 1, y: 1, z: 1}")
    project.write("lib/first.yaml", "defaults: deep/root.yaml\na: {y: 2, z: 2}")
    project.write("second.yaml", "a: {z: 3}")
    project.write("runs/child.yaml", f"defaults: [../lib/first.yaml, {project.root}/second.yaml]")
    assert project.resolve("runs/child.yaml") == {"a": {"x": 1, "y": 2, "z": 3}}


def test_dot_dot_is_followed_as_the_file_system_does_behind_a_link(project):
    project.write("real/parent.yaml", "a: real")
    project.write("parent.yaml", "a: wrong")
    project.write("real/sub/child.yaml", "defaults: ../parent.yaml")
    (project.root / "link").symlink_to("real/sub")
    assert project.resolve("link/child.yaml") == {"a": "real"}


def test_override_replaces_a_top_level_section(project):
    project.write("parent.yaml", "a: {x: 1}\nb: {x: 1}")
    project.write("child.yaml", "defaults: parent.yaml\na: {_override_: true, y: 2}")
    assert project.resolve("child.yaml") == {"b": {"x": 1}, "a": {"y": 2}}


def test_a_top_level_interpolation_cannot_reach_a_parent(project):
    project.append("grpo.yaml", "steps: ${grpo.max_num_steps}")
    assert project.places(*ARGUMENTS) == [("interpolation", "grpo.yaml", 7)]


def test_the_environment_is_left_for_the_pod_and_literals_stay_literal(project, monkeypatch):
    monkeypatch.setenv("HF_HOME", "/compile-time")
    project.append(
        "grpo.yaml",
        r"""data: {home: '${oc.env:HF_HOME}/x', file: '${.home}/${cluster.num_nodes}', shell: 'a\\\${B:-c}'}""",
    )
    mounted = only(project.render("grpo.yaml"), "ConfigMap")["data"]["recipe.yaml"]
    monkeypatch.setenv("HF_HOME", "/pod")
    data = OmegaConf.to_container(OmegaConf.create(mounted), resolve=True)["data"]
    assert data == {"home": "/pod/x", "file": "/pod/x/4", "shell": r"a\${B:-c}"}


def test_a_value_is_located_where_it_was_written(project):
    project.write("shape.yaml", "_shape: &shape\n  gpus_per_node: 8\ncluster:\n  <<: *shape\n")
    project.write(
        "grpo.yaml", "defaults: [base.yaml, shape.yaml]\npolicy: {model_name: m}\ncluster: {gpus_per_node: '???'}"
    )
    (found,) = project.check(*ARGUMENTS)
    assert (found["rule"], found["file"], found["line"], found["column"]) == ("gpus-exceed-node", "shape.yaml", 2, 18)
    assert found["related"][0]["file"].startswith("<shipped>/profiles/")


def test_an_argument_is_named_as_such(project):
    assert project.places(*ARGUMENTS, "cluster.gpus_per_node=8") == [("gpus-exceed-node", "<argument>", 1)]
    assert "cluster.gpus_per_node=8" in project.run("check", *ARGUMENTS, "cluster.gpus_per_node=8").stderr


def test_misspelt_keys_do_not_hide_other_errors(project):
    project.append("infra.yaml", "placement:\n  nodeSelectr: {pool: a}\nimagePullSecret: [x]\n")
    project.replace("grpo.yaml", "gpus_per_node: 4", "gpus_per_node: 8")
    assert project.places(*ARGUMENTS) == [
        ("gpus-exceed-node", "grpo.yaml", 6),
        ("unknown-key", "infra.yaml", 7),
        ("unknown-key", "infra.yaml", 8),
    ]


def test_a_broken_recipe_does_not_hide_a_broken_infra_file(project):
    project.append("grpo.yaml", "a: [")
    project.append("infra.yaml", "restarts: many")
    assert [rule for rule, _, _ in project.places(*ARGUMENTS)] == ["yaml-syntax", "invalid-value"]


def test_infra_may_be_wrapped_or_inside_the_recipe(project):
    expected = project.render("grpo.yaml")
    wrapped = {"infra": yaml.safe_load(project.read("infra.yaml"))}
    project.write("wrapped.yaml", wrapped)
    assert project.render("grpo.yaml", infra="wrapped.yaml") == expected
    project.append("grpo.yaml", yaml.safe_dump(wrapped))
    assert project.render("grpo.yaml", infra=None) == expected


def test_variables_are_spelled_as_they_were_typed(project):
    project.append(
        "infra.yaml", "launch: {env: {A: 1.10, B: 010, C: yes, D: 1e5, E: 1_000, F: 12:30, G: &g 0x1F, H: *g}}"
    )
    (template,) = pod_templates(only(project.render("dino.yaml", "infra.launch.env.I=2.50"), "Job"))
    values = [environment(template)[name] for name in "ABCDEFGHI"]
    assert values == ["1.10", "010", "yes", "1e5", "1_000", "12:30", "0x1F", "0x1F", "2.50"]
