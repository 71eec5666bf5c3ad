import pytest

from support.project import PROJECT
from tao_compile.rules import rule_names


@pytest.fixture
def explain(project):
    project.write("tao.yaml", PROJECT.replace("grpo.yaml,", "grpo.yaml, set: [grpo.max_num_steps=200],"))

    def words(*arguments, **options):
        return [line.split() for line in project.run("explain", *arguments, status=0, **options).stdout.splitlines()]

    return words


def test_every_rule_is_listed_and_has_a_page(project, explain):
    assert [line[0] for line in explain()] == sorted(rule_names())
    page = project.run("explain", "model-parallel-size", status=0).stdout
    assert page.startswith("model-parallel-size\n\nThe training GPUs") and "\nSource: NeMo-RL" in page


def test_each_layer_is_shown_lowest_first(project, explain):
    project.write("overlays/short.yaml", "recipe: {grpo: {max_num_steps: 10}}")
    assert explain("grpo", "grpo.max_num_steps", "--overlay", "short") == [
        ["grpo.max_num_steps", "=", "10"],
        ["base.yaml:6:18", "1000"],
        ["tao.yaml:2:35", "200"],
        ["overlays/short.yaml:1:32", "10"],
    ]


def test_interpolations_the_entrypoint_and_the_compiler_are_accounted_for(project, explain):
    project.append("infra.yaml", "launch:\n  entrypoint: python a.py --config grpo.yaml policy.model_name=b ~logger\n")
    assert [line[-1] for line in explain("grpo", "policy.tokenizer.name")] == ["b", "${policy.model_name}"]
    assert [line[-1] for line in explain("grpo", "policy.model_name")] == ["b", "???", "example/model", "b"]
    assert explain("grpo", "logger")[0] == ["logger", "is", "not", "set"]
    assert explain("dino", "train.num_gpus") == [["train.num_gpus", "=", "4"], ["set", "by", "tao-compile"]]
    assert explain("dino", "tao.gpus")[1][0].startswith("dino.yaml:1:")


def test_infra_keys_maps_and_recipe_files(project, explain):
    assert [line[-1] for line in explain("grpo", "infra.profile", "--overlay", "on-h100")] == ["h100", "gb300", "h100"]
    keys = [line[0] for line in explain("grpo.yaml", "infra.scheduler", "--infra", "infra.yaml") if "=" in line]
    assert keys == ["infra.scheduler.kind", "infra.scheduler.queue"]


def test_it_works_from_a_subfolder_and_for_a_run_with_errors(project, explain):
    project.write("sub/keep", "")
    project.append("infra.yaml", "launch: {entrypoint: 5, wrong: 1}\n")
    assert explain("grpo", "cluster.num_nodes", folder="sub")[-1] == ["../grpo.yaml:5:14", "4"]


def test_credentials_are_hidden(project, explain):
    project.append("infra.yaml", "launch:\n  env: {HF_TOKEN: made-up-1}\n  entrypoint: A_TOKEN=made-up-2 python a.py\n")
    project.append("infra.yaml", "podTemplate: {spec: {containers: [{env: [{name: A_TOKEN, value: made-up-3}]}]}}\n")
    shown = str(explain("grpo", "infra"))
    assert "made-up" not in shown and shown.count("*" * 9) == 6


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["model-paralel-size"], "`model-parallel-size`"),
        (["grop", "cluster"], "`grpo`"),
        (["grpo", "cluster.num_node"], "`num_nodes`"),
        (["grpo", "."], "Name a key"),
        (["grpo", "cluster", "--overlay", "debgu"], "`debug`"),
    ],
)
def test_a_wrong_name_gets_the_nearest(project, explain, arguments, says):
    assert says in project.run("explain", *arguments, status=1).stderr
