"""Real NeMo-RL and TAO files, with the upstream tools' answers."""

import csv
import json

from support.needs import shared

PAIRS = [
    "qwen3_30b_math_4n_4gpu",
    "ultra_48n_pipeclean",
    "ultra_64n_pipeclean",
    "qwen3_4b_if_full_disagg.migrated",
    "qwen3_4b_if_gym_disagg.migrated",
    "qwen3_4b_if_gym_disagg.prod.migrated",
    "qwen3_4b_if_single.migrated",
    "qwen3_4b_if_single.gb300.migrated",
    "qwen3_4b_if_single.gb300.prod.migrated",
]


def corpus(*parts):
    return shared("corpus", *parts)


def table(name):
    with corpus("expected", name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def expected_recipes(folder):
    """Each recipe's path, with what NeMo-RL resolves it to."""
    top = corpus("expected", folder)
    return {
        corpus(str(path.relative_to(top)).removesuffix(".json")): json.loads(path.read_text())
        for path in sorted(top.rglob("*.yaml.json"))
    }


def shipped_recipes():
    return sorted(corpus("nemo-rl/examples/configs/recipes").rglob("*.yaml"))


def pair(name):
    """The arguments that compile one of nrl-k8s's pairs, as its expected manifests were made."""
    (row,) = (row for row in table("nrl-k8s/pairs.tsv") if row["name"] == name)
    return [corpus(row["recipe"]), "infra.namespace=default", "--infra", corpus(row["infra"]), "--user", "researcher"]
