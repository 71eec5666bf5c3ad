"""Slips that YAML reads without complaint, and that would otherwise change a run in silence."""

import pytest

from support.project import INFRA

GRPO = ("grpo.yaml", "--infra", "infra.yaml")
SECRET = "Zq8vL2mN9xR4tY7uW1pK3sD6fG5hJ0aB"


def rules(project, *arguments):
    return sorted(found["rule"] for found in project.check(*arguments))


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("launch: {env: {NCCL_IB_HCA: mlx5_0,mlx5_1}}", "yaml-syntax"),
        ("deadlines: {run:3600}", "yaml-syntax"),
        ("placement: {nodeSelector: {pool=train}}", "yaml-syntax"),
        ("prioritty:", "unknown-key"),
        ("deadlines: {runn: null}", "unknown-key"),
        ("priority:", None),
        ("launch: {env: {A: , 'B' : ~}}", None),
    ],
)
def test_a_key_without_a_value(project, line, rule):
    project.append("infra.yaml", f"{line}\n")
    assert project.places(*GRPO) == ([(rule, "infra.yaml", 6)] if rule else [])


def test_defaults_below_the_top_is_refused(project):
    project.write("wrapped.yaml", "infra:\n  defaults: infra.yaml\n")
    assert project.places("grpo.yaml", "--infra", "wrapped.yaml") == [("invalid-value", "wrapped.yaml", 2)]


def test_a_dotted_key_within_an_overlays_section(project):
    project.write("overlays/lr.yaml", "recipe:\n  policy:\n    optimizer.kwargs.lr: 0.1\n")
    assert project.places(*GRPO, "--overlay", "lr") == [("dotted-key", "overlays/lr.yaml", 3)]


def test_an_emptied_section_is_one_fault_at_its_own_line(project):
    project.append("grpo.yaml", "extra: {a: '${grpo.val_period}', b: '${grpo.max_num_steps}'}\ngrpo:\n")
    project.replace("grpo.yaml", "extra: {", "data: {")
    assert project.places(*GRPO) == [("interpolation", "grpo.yaml", 8)]


def test_swapped_files_are_named_as_such(project):
    (found,) = project.check("infra.yaml", "--infra", "grpo.yaml")
    assert "this is a recipe" in found["message"]


def test_an_override_of_a_count_that_the_tao_block_sets(project):
    assert rules(project, "dino.yaml", "+train.num_gpus=2", "--infra", "infra.yaml") == ["spec-count-overwritten"]


def test_checkpoints_need_a_volume_whatever_their_path_looks_like(project):
    (found,) = project.check(*GRPO, "checkpointing.checkpoint_dir=s3://bucket/x")
    assert found["rule"] == "results-not-kept" and "URI" in found["message"]
    in_pod = "checkpointing.checkpoint_dir=${oc.env:OUT,/tmp/out}"
    assert rules(project, *GRPO, in_pod) == []
    project.write("infra.yaml", INFRA.partition("workspace")[0])
    assert "results-not-kept" in rules(project, *GRPO, in_pod)


@pytest.mark.parametrize(("fault", "rule"), [("grpo.nothing=1", "override-key"), ("infra.namespce=x", "unknown-key")])
def test_one_fault_does_not_hide_unrelated_ones(project, fault, rule):
    project.append("infra.yaml", f"launch: {{env: {{HF_TOKEN: {SECRET}}}}}\n")
    found = rules(project, *GRPO, "cluster.gpus_per_node=8", fault)
    assert found == sorted(["gpus-exceed-node", "inline-credential", rule])


@pytest.mark.parametrize(
    "text",
    [
        f"${{oc.env:WANDB_API_KEY,{SECRET}}}",
        f"\\${{HF_TOKEN:-{SECRET}}}",
        f"https://example.com/data?sv=2020&sig={SECRET}",
        f"https://hooks.slack.com/services/T0/B0/{SECRET}",
    ],
)
def test_a_credential_as_a_fallback_or_in_a_url(project, text):
    project.append("grpo.yaml", f"logger: {{extra: '{text}'}}\n")
    for words in (("render", *GRPO), ("resolve", "grpo.yaml")):
        result = project.run(*words, status=1)
        assert "inline-credential" in result.stderr and SECRET not in result.output
    assert SECRET in project.run("resolve", "grpo.yaml", "--ignore", "inline-credential", status=0).stdout


def test_a_matrix_over_credentials_shows_none(project):
    matrix = {"infra.launch.env.HF_TOKEN": [SECRET, SECRET[::-1]]}
    project.write("tao.yaml", {"runs": {"a": {"recipe": "grpo.yaml", "infra": "infra.yaml", "matrix": matrix}}})
    said = project.run("build", status=1).output + str(project.check())
    assert "inline-credential" in said and SECRET.lower() not in said.lower() and SECRET[::-1] not in said


def test_too_many_segments_are_named_as_the_cause_of_a_large_object(project):
    wide = ["cluster.num_nodes=512", "++cluster.segment_size=2", "policy.train_global_batch_size=2048"]
    wide += ["grpo.num_prompts_per_step=256"]
    (found,) = (one for one in project.check(*GRPO, *wide) if one["rule"] == "needs-server-side-apply")
    assert "larger segments" in found["fix"]


def test_text_shows_every_error_but_not_every_warning_of_one_rule(project):
    for number in range(30):
        project.write(f"r{number}.yaml", "defaults: grpo.yaml\nfit: true\ngrpo.val_period: 1\n")
    project.write("tao.yaml", {"runs": {f"r{n}": {"recipe": f"r{n}.yaml", "infra": "infra.yaml"} for n in range(30)}})
    said = project.run("build", status=1).stderr
    assert (said.count("error[dotted-key]"), said.count("warning[misplaced-key]")) == (30, 25)
    assert "5 more" in said and "30 errors, 30 warnings" in said
