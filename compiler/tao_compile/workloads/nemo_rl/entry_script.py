"""Which of NeMo-RL's scripts runs a recipe."""

from tao_compile.model.nodes import algorithm_of
from tao_compile.source.config import Config

_GYM = {"grpo": "nemo_gym/run_grpo_nemo_gym", "distillation": "nemo_gym/run_distillation_nemo_gym"}


def entry_script(recipe: Config) -> str | None:
    algorithm = algorithm_of(recipe)
    name: str | None
    if algorithm == "cross-tokenizer":
        name = "run_xtoken_off_policy_distillation"
    elif algorithm is None or recipe.get("env.should_use_nemo_gym") is True:
        name = _GYM.get(algorithm or "")
    elif algorithm == "grpo" and recipe.get("async_rl") is not None:
        name = "run_grpo_single_controller"
    elif algorithm in ("grpo", "sft") and recipe.get("data.default.processor") == "vlm_hf_data_processor":
        name = f"run_vlm_{algorithm}"
    else:
        name = f"run_{algorithm}"
    return name and f"examples/{name}.py"
