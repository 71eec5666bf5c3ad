"""Real NeMo-RL recipes against NeMo-RL's own answers."""

import json
import operator

import pytest
from omegaconf import OmegaConf

from support.corpus import corpus, expected_recipes, table
from support.project import only
from tao_compile.rules import rule_names

FOLDERS = (("checkpointing", "checkpoint_dir"), ("logger", "log_dir"))
# Faulty recipes must be mounted as faithfully as good ones.
NO_RULES = [f"--ignore={rule}" for rule in sorted(rule_names())]


def typed(data):
    """JSON text tells 1 from 1.0 and from true, which `==` does not."""
    return json.dumps(data, sort_keys=True, indent=0)


def mounted(project, recipe, *overrides):
    return only(project.render(recipe, "infra.profile=local", *overrides, *NO_RULES), "ConfigMap")["data"]


def test_every_recipe_resolves_to_the_same_values_and_types(project):
    recipes = expected_recipes("recipes")
    assert len(recipes) == 321
    for recipe, expected in recipes.items():
        assert typed(project.resolve(recipe)) == typed(expected), recipe


@pytest.mark.parametrize("part", range(3))
def test_omegaconf_reads_the_mounted_recipe_as_it_read_the_original(project, monkeypatch, part):
    for name, value in json.loads(corpus("expected/recipes-with-env/env.json").read_text()).items():
        monkeypatch.setenv(name, value)
    for name, function in (("add", operator.add), ("mul", operator.mul), ("div", operator.truediv), ("max", max)):
        OmegaConf.register_new_resolver(name, function, replace=True)
    recipes = expected_recipes("recipes") | expected_recipes("recipes-with-env")
    assert len(recipes) == 321 + 18
    project.append("infra.yaml", "launch: {entrypoint: 'python run.py --config {config_path}'}")
    project.append("infra.yaml", "\nkuberay: {training: {nodes: 1}}\nresources: {training: {worker: {gpu: 1}}}")
    for recipe, expected in list(recipes.items())[part::3]:
        actual = OmegaConf.to_container(OmegaConf.create(mounted(project, recipe)["recipe.yaml"]), resolve=True)
        for section, key in FOLDERS:
            if str(actual.get(section, {}).get(key)).startswith("/mnt/work/runs/"):
                expected[section][key] = actual[section][key]
        assert typed(actual) == typed(expected), recipe


def test_the_default_entrypoint_is_the_script_that_upstream_runs(project):
    rows = table("entry-scripts.tsv")
    assert len(rows) == 226
    for row in rows:
        script = mounted(project, corpus(row["recipe"]))["entrypoint.sh"]
        assert script == f"python -u {row['script']} --config /etc/tao-run/recipe.yaml\n", row["recipe"]
