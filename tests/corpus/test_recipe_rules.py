"""The recipe rules over real recipes: what is true is found, and nothing else."""

from collections import Counter
from pathlib import Path

import pytest

from support.corpus import PAIRS, expected_recipes, pair, shipped_recipes
from tao_compile.rules import name_of, recipe

RECIPE_RULES = {name_of(rule) for rule in (*recipe.RULES, *recipe.POD_RULES)}
# Upstream's test scripts set a variable for the first four. The last looks like an upstream bug.
TRUE_ERRORS = {
    ("grpo-gemma3-27b-it-8n4g-fsdp2tp4-actckpt-long", "tensor-parallel-accuracy"),
    ("grpo-gemma3-27b-it-8n8g-fsdp2tp8-actckpt-long", "tensor-parallel-accuracy"),
    ("grpo-qwen3-30ba3b-8n8g-megatron", "tensor-parallel-accuracy"),
    ("grpo-qwen3-30ba3b-4n8g-40K", "tensor-parallel-accuracy"),
    ("vlm_grpo-nemotron-omni-30ba3b-mmpr-4n8g-megatron-tp8ep16.v1", "logprob-chunks"),
}


def test_the_shipped_recipes_have_five_errors_and_few_warnings(project):
    resolved = expected_recipes("recipes") | expected_recipes("recipes-with-env")
    errors, warnings = [], Counter()
    assert len(shipped_recipes()) == 250
    for path in shipped_recipes():
        profile = "gb300" if resolved[path]["cluster"]["gpus_per_node"] == 4 else "h100"
        found = project.check(path, "--infra", "infra.yaml", "--profile", profile)
        errors += [(path.stem, one["rule"]) for one in found if one["severity"] == "error"]
        warnings.update(one["rule"] for one in found if one["severity"] == "warning" and one["rule"] in RECIPE_RULES)
    assert sorted(errors) == sorted(TRUE_ERRORS)
    assert warnings == {"checkpoint-without-validation": 23}


@pytest.fixture
def found(project):
    return {name: project.check(*pair(name)) for name in PAIRS}


def having(found, rule):
    return {name: one for name, diagnostics in found.items() for one in diagnostics if one["rule"] == rule}


def test_the_faults_in_upstreams_pairs_are_found(found):
    padding = having(found, "sequence-length-multiple")
    assert padding.keys() == {"ultra_48n_pipeclean", "ultra_64n_pipeclean"}
    assert all("2 x CP 8 x TP 8 = 128" in one["message"] for one in padding.values())
    assert having(found, "entrypoint-other-config").keys() == {"qwen3_4b_if_gym_disagg.prod.migrated"}
    assert len(having(found, "results-not-kept")) == 5
    idle = having(found, "idle-gpus")["qwen3_4b_if_single.migrated"]
    assert idle["severity"] == "warning" and "8 GPUs" in idle["message"] and "= 4" in idle["message"]
    assert {one["rule"] for diagnostics in found.values() for one in diagnostics} & RECIPE_RULES == {
        "sequence-length-multiple"
    }


def test_the_qwen3_pair_has_no_error_but_its_segments_of_one_draw_a_warning(project):
    found = project.check(*pair("qwen3_30b_math_4n_4gpu"))
    assert {one["severity"] for one in found} == {"warning"}
    lines = [Path(one["file"]).read_text().splitlines()[one["line"] - 1].strip() for one in found]
    assert "segmentSize: 1" in lines
