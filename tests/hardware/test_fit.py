"""`fit: true` gives every part of a run the same GPUs on nodes of another size."""

import pytest
import yaml

from support.corpus import shipped_recipes
from support.project import environment, only, pod_templates
from tao_compile.model.nodes import split_of
from tao_compile.pipeline import compile_run
from tao_compile.project.single import Arguments, request_for
from tao_compile.source.files import Sources
from tao_compile.values import dig

BROKEN_AS_SHIPPED = {
    "grpo-gemma3-27b-it-8n4g-fsdp2tp4-actckpt-long",
    "grpo-gemma3-27b-it-8n8g-fsdp2tp8-actckpt-long",
    "grpo-qwen3-30ba3b-8n8g-megatron",
    "grpo-qwen3-30ba3b-4n8g-40K",
    "vlm_grpo-nemotron-omni-30ba3b-mmpr-4n8g-megatron-tp8ep16.v1",
}
GENERATION = "policy.generation.colocated.resources"
TEACHERS = "on_policy_distillation.non_colocated_teachers"
REWARD = "env.reward_model.resources"


def shape(nodes, gpus):
    return {"num_nodes": nodes, "gpus_per_node": gpus}


def write_recipe(project, cluster, generation=None, teachers=None, reward=None, gym=None, segment=None):
    recipe = {"defaults": "grpo.yaml", "cluster": shape(*cluster) | {"segment_size": segment}, "env": {}}
    if generation:
        recipe["policy"] = {"generation": {"colocated": {"enabled": False, "resources": shape(*generation)}}}
    if teachers:
        models = {name: f"example/{name}" for name in ("a", *teachers.get("teacher_overrides", ()))}
        recipe["on_policy_distillation"] = {
            "enabled": True,
            "teacher_model_by_agent_name": models,
            "non_colocated_teachers": {"enabled": True, **teachers},
        }
        recipe["policy"]["generation"]["vllm_cfg"] = {"async_engine": True}
        recipe["grpo"] = {"async_grpo": {"enabled": True}}
        recipe["loss_fn"] = {"use_importance_sampling_correction": True}
    if reward:
        recipe["data"] = {"train": {"env_name": "reward_model"}}
        recipe["env"]["reward_model"] = {"resources": shape(*reward)}
    if gym:
        recipe["env"]["nemo_gym"] = {"num_gpu_nodes": gym}
    project.write("fit.yaml", recipe)


def workers(objects):
    groups = only(objects, "RayJob")["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    return [
        int(group["template"]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"])
        for group in groups
        for _ in range(group["replicas"])
    ]


FITS = {
    "8-GPU nodes become twice as many": ("gb300", {"cluster": (2, 8)}, {"cluster.num_nodes": 4}, [4] * 4),
    "a small run takes part of a node": ("h100", {"cluster": (2, 2)}, {"cluster.gpus_per_node": 4}, [4]),
    "generation keeps its GPUs": (
        "h100",
        {"cluster": (8, 4), "generation": (4, 4)},
        {GENERATION: shape(2, 8)},
        [8] * 4,
    ),
    "generation moves in with training": (
        "h100",
        {"cluster": (2, 4), "generation": (1, 4)},
        {GENERATION: shape(1, 4)},
        [8],
    ),
    "generation moves out": ("gb300", {"cluster": (1, 8), "generation": (None, 4)}, {GENERATION: shape(1, 4)}, [4, 4]),
    "segments keep their GPUs": ("gb300", {"cluster": (4, 8), "segment": 2}, {"cluster.segment_size": 4}, [4] * 8),
    "a segment within a node": ("h100", {"cluster": (4, 4), "segment": 1}, {"cluster.segment_size": 1}, [8, 8]),
    "judges stay outside the count": (
        "h100",
        {"cluster": (4, 4), "gym": 2},
        {"env.nemo_gym.num_gpu_nodes": 1, "cluster.num_nodes": 2},
        [8] * 3,
    ),
    "the reward model moves out": ("gb300", {"cluster": (1, 8), "reward": (1, 4)}, {REWARD: shape(1, 4)}, [4, 4]),
    "the reward model moves in": ("h100", {"cluster": (2, 4), "reward": (1, 4)}, {REWARD: shape(1, 4)}, [8]),
    "a teacher's default size is made explicit": (
        "gb300",
        {"cluster": (3, 8), "generation": (1, 8), "teachers": {"default_teacher_cfg": {}}},
        {f"{TEACHERS}.default_teacher_cfg": shape(2, 4)},
        [4] * 6,
    ),
    "each teacher keeps its own size": (
        "gb300",
        {
            "cluster": (5, 8),
            "generation": (1, 8),
            "teachers": {"default_teacher_cfg": shape(1, 8), "teacher_overrides": {"b": {"num_nodes": 2}}},
        },
        {f"{TEACHERS}.default_teacher_cfg": shape(2, 4), f"{TEACHERS}.teacher_overrides.b": {"num_nodes": 4}},
        [4] * 10,
    ),
}
MISFITS = {
    "the run has 12 GPUs": ("h100", {"cluster": (3, 4)}),
    "generation has 2 GPUs": ("gb300", {"cluster": (1, 8), "generation": (None, 2)}),
    "NeMo-Gym has 4 GPUs": ("h100", {"cluster": (4, 4), "gym": 1}),
    "the reward model has 1 GPUs": ("gb300", {"cluster": (2, 8), "reward": (1, 1)}),
    "training would go from 8 GPUs to 12": ("gb300", {"cluster": (2, 8), "reward": (1, 4)}),
    "a teacher has 4 GPUs": (
        "h100",
        {"cluster": (6, 4), "generation": (2, 4), "teachers": {"default_teacher_cfg": shape(1, 4)}},
    ),
}


@pytest.mark.parametrize(("profile", "recipe", "values", "pods"), FITS.values(), ids=FITS)
def test_a_recipe_is_reshaped(project, profile, recipe, values, pods):
    write_recipe(project, **recipe)
    objects = project.render("fit.yaml", "infra.fit=true", "--profile", profile)
    fitted = yaml.safe_load(only(objects, "ConfigMap")["data"]["recipe.yaml"])
    assert {key: dig(fitted, key) for key in values} == values
    assert workers(objects) == pods


@pytest.mark.parametrize("says", MISFITS)
def test_no_equivalent_shape_is_an_error_at_fit(project, says):
    profile, recipe = MISFITS[says]
    write_recipe(project, **recipe)
    project.append("infra.yaml", "fit: true\n")
    (found,) = project.check("fit.yaml", "--infra", "infra.yaml", "--profile", profile)
    assert (found["rule"], found["file"], found["line"]) == ("no-fit", "infra.yaml", 6)
    assert says in found["message"]


def test_only_a_reshaped_run_is_told_that_memory_is_not_checked(project):
    arguments = ("grpo.yaml", "infra.fit=true", "--infra", "infra.yaml")
    assert project.check(*arguments) == []
    assert [found["rule"] for found in project.check(*arguments, "--profile", "h100")] == ["fit-memory"]


def test_a_tao_run_is_reshaped_with_its_spec(project):
    objects = project.render("dino.yaml", "tao.nodes=4", "--overlay", "on-h100")
    job, spec = only(objects, "Job"), yaml.safe_load(only(objects, "ConfigMap")["data"]["spec.yaml"])
    assert (job["spec"]["completions"], environment(pod_templates(job)[0])["NUM_GPU_PER_NODE"]) == (2, "8")
    assert (spec["train"]["num_nodes"], spec["train"]["num_gpus"]) == (2, 8)
    odd = project.check("dino.yaml", "tao.nodes=3", "--overlay", "on-h100", "--infra", "infra.yaml")
    assert [found["rule"] for found in odd] == ["no-fit"]


def parts(plan):
    split = split_of(plan.recipe)
    return plan.trainer.gpus, split.training_gpus, split.generation_gpus, [one.total for one in split.teachers]


def test_every_shipped_recipe_fits_both_kinds_of_node(project):
    recipes, failures = shipped_recipes(), {}
    assert len(recipes) == 250
    sources = Sources(str(project.root))  # as in a build, each file is parsed once
    for recipe in recipes:

        def compiled(profile, *overrides, recipe=recipe):
            return compile_run(sources, request_for(sources, Arguments(str(recipe), overrides, "infra.yaml", profile)))

        written = parts(compiled("local").plan)
        for profile, size in (("gb300", 4), ("h100", 8)):
            result = compiled(profile, "infra.fit=true")
            if errors := {found.rule for found in result.diagnostics if found.severity == "error"}:
                failures[recipe.name.removesuffix(".yaml"), profile] = errors
                continue
            pods = workers(list(result.objects.values()))
            assert parts(result.plan) == written and sum(pods) == written[0], (recipe, profile)
            assert set(pods) == {min(size, written[0])}, (recipe, profile)
    assert {key: errors for key, errors in failures.items() if key[0] not in BROKEN_AS_SHIPPED} == {}
    assert "no-fit" not in set().union(*failures.values())
    assert len(failures) == 2 * len(BROKEN_AS_SHIPPED)
