"""What the recipe rules do together: one diagnostic for a cause, fixes that work, and no crash on any value."""

import random
import re
import runpy
from pathlib import Path

import pytest
import yaml

from tao_compile.api import compile_run
from tao_compile.values import leaves, put

CASES = {name: runpy.run_path(Path(__file__).with_name("cases") / f"{name}.py")["CASES"] for name in ("nemo_rl", "tao")}
TP = "policy.dtensor_cfg.tensor_parallel_size"
APART = "policy.generation.colocated.enabled=false"
SHARE = "policy.generation.colocated.resources"
WRONG = [
    None,
    True,
    "text",
    "",
    "???",
    "${oc.env:X}",
    -1,
    0,
    2.5,
    2.0,
    10**30,
    float("nan"),
    float("inf"),
    [],
    [{}],
    {},
]
WRONG += [{"enabled": 3}, {1: 2}]


def check(project, *overrides):
    return project.check("grpo.yaml", *overrides, "--infra", "infra.yaml")


def rules(project, *overrides):
    return [one["rule"] for one in check(project, *overrides)]


def write(project, case):
    for name, content in case.files.items():
        (project.append if name.startswith("+") else project.write)(name.lstrip("+"), content)


@pytest.mark.parametrize("case", CASES["nemo_rl"], ids=lambda case: case.rule)
def test_one_wrong_value_is_one_diagnostic_and_each_count_in_its_fix_works(project, case):
    write(project, case)
    (found,) = project.check(case.recipe, *case.arguments)
    for key, *values in re.findall(r"`([\w.]+)` to (\d+)(?: or (\d+))?(?=, or|\.$)", found["fix"]):
        for value in filter(None, values):
            after = project.check(case.recipe, f"++{key}={value}", *case.arguments)
            assert [one for one in after if one["severity"] == "error" or one["rule"] == case.rule] == []


def test_a_bad_split_silences_what_depends_on_it(project):
    overrides = (APART, f"{SHARE}.num_nodes=4", f"{SHARE}.gpus_per_node=3", f"{TP}=3", "cluster.segment_size=4")
    assert rules(project, *overrides) == ["generation-nodes"]


def test_a_node_count_that_breaks_several_layouts_is_one_cause(project):
    project.replace("base.yaml", "tensor_parallel_size: 1", "tensor_parallel_size: 8")
    (found,) = check(project, "cluster.num_nodes=3")
    assert (found["rule"], found["file"]) == ("model-parallel-size", "<argument>")
    assert rules(project, "cluster.num_nodes=3", "--ignore", "model-parallel-size") == ["vllm-parallel-size"]


def test_separate_causes_are_reported_in_one_pass(project):
    found = rules(project, f"{TP}=3", "policy.generation.vllm_cfg.tensor_parallel_size=5", "grpo.batch_multiplier=2")
    assert sorted(found) == ["batch-multiplier", "model-parallel-size", "vllm-parallel-size"]


def test_the_place_is_the_value_set_last_even_behind_an_interpolation(project):
    project.append("grpo.yaml", "grpo: {num_prompts_per_step: 3}\n")
    (found,) = check(project)
    assert (found["rule"], found["file"], found["line"]) == ("global-batch-size", "grpo.yaml", 7)
    assert "policy.train_global_batch_size is 24" in [one["label"] for one in found["related"]]


def test_remote_generation_takes_no_training_gpus(project):
    assert rules(project, APART) == ["generation-nodes"]
    assert rules(project, APART, "+policy.generation.remote_generation_url=http://generation:8000") == []


def test_a_segment_that_no_worker_advertises_is_only_a_warning(project):
    found = check(project, "cluster.segment_size=3", "cluster.gpus_per_node=8", "--profile", "h100")
    assert [one["severity"] for one in found if one["rule"] == "segment-divides-training"] == ["warning"]


def test_rules_see_the_entrypoints_overrides_but_not_its_variables(project):
    def under(arguments):
        return [
            (one["rule"], one["severity"])
            for one in check(project, f"infra.launch.entrypoint='python run.py --config {{config_path}} {arguments}'")
        ]

    assert under(f"{TP}=3") == [("model-parallel-size", "error")]
    assert under(f"{TP}=$TP") == []
    assert under(f"{TP}=3 $MORE") == [("model-parallel-size", "warning")]


@pytest.mark.parametrize("case", [*CASES["nemo_rl"][::2], *CASES["tao"]], ids=lambda case: case.rule)
def test_no_value_of_any_type_crashes_a_rule(project, case):
    write(project, case)
    data, chance = project.resolve(case.recipe), random.Random(case.rule)
    paths = sorted({path[:depth] for path, _ in leaves(data) for depth in range(1, len(path) + 1)}, key=str)
    for _ in range(25):
        damaged = put(data, chance.choice(paths), chance.choice(WRONG))
        project.write("damaged.yaml", yaml.dump(damaged, Dumper=yaml.CSafeDumper))
        result = compile_run("damaged.yaml", "infra.yaml", folder=project.root)
        assert bool(result.objects) == result.ok
        assert all(one.fix and one.at.line > 0 for one in result.diagnostics)
