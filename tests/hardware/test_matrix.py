"""`matrix` makes one run for each combination, with a name and a folder of its own."""

import pytest
import yaml

LR = "policy.optimizer.kwargs.lr"


def sweep(project, matrix, recipe="grpo.yaml"):
    """Each run's record, by name."""
    project.write("tao.yaml", f"runs:\n  s:\n    recipe: {recipe}\n    infra: infra.yaml\n    matrix: {matrix}\n")
    project.build()
    return {path.parent.name: project.record(path.parent.name) for path in project.root.glob("out/*/run.json")}


def recipe_of(project, run):
    return yaml.safe_load(project.read(f"out/{run}/base/files/recipe.yaml"))


def test_names_spell_out_the_values(project):
    runs = sweep(project, f"{{{LR}: [1e-6, 0.5], +grpo.seed: [1, -1]}}")
    assert sorted(runs) == ["s-seed-1-lr-0p5", "s-seed-1-lr-1e-6", "s-seed-m1-lr-0p5", "s-seed-m1-lr-1e-6"]
    recipe = recipe_of(project, "s-seed-m1-lr-1e-6")
    assert (recipe["grpo"]["seed"], recipe["policy"]["optimizer"]["kwargs"]["lr"]) == (-1, 1e-6)


def test_more_values_in_another_order_leave_the_old_runs_as_they_are(project):
    before = sweep(project, f"{{{LR}: [1e-6], policy.model_name: [Qwen/Qwen3-8B]}}")
    after = sweep(project, f"{{policy.model_name: [other/qwen3-8b, Qwen/Qwen3-8B], {LR}: [3e-6, 1e-6]}}")
    assert len(after) == 4 and before.items() <= after.items()
    assert all(name.startswith("s-model-name-qwen3-8b-lr-") for name in after)


def test_a_long_name_shortens_its_keys_and_keeps_its_values(project):
    keys = ("policy.dtensor_cfg.tensor_parallel_size", "policy.max_total_sequence_length", "grpo.max_num_steps")
    (name,) = sweep(project, f"{{{keys[0]}: [2], {keys[1]}: [8192], {keys[2]}: [50]}}")
    assert name[:-6] == "s-mns-50-tps-2-mtsl-8192-"


@pytest.mark.parametrize("folder", ["results", "/mnt/work/shared"])
def test_each_run_has_its_own_checkpoint_folder(project, folder):
    project.append("grpo.yaml", f"checkpointing: {{checkpoint_dir: {folder}}}\n")
    runs = sweep(project, f"{{{LR}: [1e-6, 3e-6]}}")
    folders = {recipe_of(project, run)["checkpointing"]["checkpoint_dir"] for run in runs}
    assert len(folders) == 2 and all(path.startswith("/mnt/work/") for path in folders)


@pytest.mark.parametrize("folder", ["null", "/mnt/work/shared"])
def test_a_tao_sweep_over_shapes_and_infra(project, folder):
    project.append("dino.yaml", f"results_dir: {folder}\n")
    runs = sweep(project, "{tao.nodes: [1, 2], infra.profile: [gb200, gb300]}", "dino.yaml")
    variants = {name: record["variants"]["base"] for name, record in runs.items()}
    assert (variants["s-profile-gb200-nodes-2"]["profile"], variants["s-profile-gb200-nodes-2"]["gpus"]) == ("gb200", 8)
    assert len({variant["writes"][0] for variant in variants.values()}) == 4


def test_files_then_set_then_the_overlay_then_the_matrix(project):
    project.write("overlays/short.yaml", {"recipe": {"grpo": {"val_period": 2, "max_num_steps": 2}}})
    settings = [f"{key}=1" for key in ("checkpointing.save_period", "grpo.val_period", "grpo.max_num_steps")]
    entry = {"recipe": "grpo.yaml", "infra": "infra.yaml", "set": settings, "overlays": ["short"]}
    project.write("tao.yaml", {"runs": {"s": entry | {"matrix": {"grpo.max_num_steps": [3]}}}})
    project.build()
    recipe = yaml.safe_load(project.read("out/s-max-num-steps-3/overlays/short/files/recipe.yaml"))
    found = (recipe["checkpointing"]["save_period"], recipe["grpo"]["val_period"], recipe["grpo"]["max_num_steps"])
    assert found == (1, 2, 3)
