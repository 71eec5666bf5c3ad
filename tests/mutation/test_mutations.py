"""Damaged input gets located diagnostics, never a traceback; and what still compiles, the API server accepts."""

import os
from random import Random

import pytest

from mutation.damage import damaged
from mutation.seeds import SEEDS
from support.project import Project, load_all

ROUNDS = int(os.environ.get("TAO_TEST_MUTATIONS", "200"))  # for each seed
SAMPLED = ROUNDS // 5
BATCH = 500  # objects; each call of kubectl first reads the server's whole schema


def mutants(project, name, rounds):
    """Writes one damaged file at a time, over the seed's own. Gives what reproduces it."""
    seed = SEEDS[name]
    for number in rounds:
        random = Random(f"{name} {number}")
        victim = random.choice(sorted(seed.files))
        for file, text in seed.files.items():
            project.write(file, damaged(random, file, text) if file == victim else text)
        yield f"{name} {number}, {victim}"


@pytest.mark.parametrize("name", SEEDS)
def test_a_seed_is_valid(project, name):
    for file, text in SEEDS[name].files.items():
        project.write(file, text)
    project.run(*(("render", *SEEDS[name].arguments) if SEEDS[name].arguments else ("build",)), status=0)


@pytest.mark.parametrize("name", SEEDS)
def test_damage_gets_a_located_diagnostic_and_never_a_traceback(project, name):
    refused = 0
    for mutant in mutants(project, name, range(ROUNDS if SEEDS[name].arguments else ROUNDS // 2)):
        try:
            diagnostics = project.check(*SEEDS[name].arguments)
        except Exception as crash:
            crash.add_note(mutant)
            raise
        for found in diagnostics:
            assert found["message"] and found["fix"] and found["file"] and found["line"] >= 1, (mutant, found)
        refused += any(found["severity"] == "error" for found in diagnostics)
    assert refused > ROUNDS // 10


def test_the_api_server_accepts_whatever_compiles(tmp_path, cluster):
    accepted, objects = 0, {}
    for name, seed in SEEDS.items():
        project = Project(tmp_path / name)
        for _ in mutants(project, name, range(ROUNDS, ROUNDS + SAMPLED) if seed.arguments else ()):
            result = project.run("render", *seed.arguments)
            if result.exit_code == 0:
                accepted += 1
                objects |= {repr(made): made for made in load_all(result.stdout)}
    assert accepted > SAMPLED
    made = list(objects.values())
    for start in range(0, len(made), BATCH):
        cluster.assert_accepts(made[start : start + BATCH])
