"""Each case's last setting is the one that breaks the recipe, and its fix is the one that the diagnostic offers."""

from support.case import MARK, Case
from tao_compile.source.dump import to_yaml
from tao_compile.values import put

MEGATRON = {"policy.megatron_cfg.enabled": True, "policy.dtensor_cfg.enabled": False}
UNPACKED = {"policy.sequence_packing.enabled": False}
GENERATION, VLLM = "policy.generation", "policy.generation.vllm_cfg"
SHARE = f"{GENERATION}.colocated.resources"
APART = {f"{GENERATION}.colocated.enabled": False, f"{SHARE}.num_nodes": 2, f"{SHARE}.gpus_per_node": 4}
CORRECTED = {"loss_fn.use_importance_sampling_correction": True}
ASYNC = {**APART, **CORRECTED, f"{VLLM}.async_engine": True, "grpo.async_grpo.enabled": True}
TEACHER = "on_policy_distillation.non_colocated_teachers.default_teacher_cfg"
TEACHERS = {
    "on_policy_distillation.enabled": True,
    "on_policy_distillation.teacher_model_by_agent_name": {"math": "example/teacher"},
    "on_policy_distillation.non_colocated_teachers.enabled": True,
    f"{TEACHER}.num_nodes": 2,
    f"{TEACHER}.gpus_per_node": 4,
    f"{VLLM}.async_engine": True,
}
REWARD = {"data.train.env_name": "reward_model", "env.reward_model.resources.num_nodes": 1}
TP, MEGATRON_TP = "policy.dtensor_cfg.tensor_parallel_size", "policy.megatron_cfg.tensor_model_parallel_size"
CP, MEGATRON_CP = "policy.dtensor_cfg.context_parallel_size", "policy.megatron_cfg.context_parallel_size"
LORA = "policy.dtensor_cfg.lora_cfg"
FUSED = "policy.megatron_cfg.use_fused_linear_logprobs"
DYNAMIC, PACKING = "policy.dynamic_batching.enabled", "policy.sequence_packing.enabled"


def algorithm(name):
    """The same run under another algorithm."""
    rollouts = {"num_prompts_per_step": 64, "num_generations_per_prompt": 8}
    return {"grpo": None, name: rollouts, "policy.train_global_batch_size": 512}


def case(rule, settings, key, bad, good, says, severity="error"):
    data = {"defaults": "grpo.yaml"}
    for name, value in settings.items():
        data = put(data, name, value)
    *sections, last = key.split(".")
    lines = ["defaults: setup.yaml", *(f"{'  ' * depth}{name}:" for depth, name in enumerate(sections))]
    text = "\n".join([*lines, f"{'  ' * len(sections)}{last}: {bad}  {MARK}\n"])
    fix = (f"{bad}  {MARK}", str(good))
    return Case(rule, {"setup.yaml": to_yaml(data), "run.yaml": text}, fix, "run.yaml", severity=severity, says=says)


CASES = [
    case("no-nodes-for-policy", TEACHERS, f"{TEACHER}.num_nodes", 4, 2, "4 in the cluster - 4 for the teachers = 0"),
    case("teacher-exceeds-node", TEACHERS, f"{TEACHER}.gpus_per_node", 8, 4, "8 GPUs in each node, but a node has 4"),
    case("teachers-async-engine", TEACHERS, f"{VLLM}.async_engine", False, True, "async_engine` to true"),
    case(
        "no-gpus-for-policy",
        REWARD | {"cluster.num_nodes": 1},
        "env.reward_model.resources.gpus_per_node",
        4,
        2,
        "gpus_per_node` to 2 or 3",
    ),
    case(
        "generation-gpus",
        APART | {"cluster.num_nodes": 1, f"{SHARE}.num_nodes": None},
        f"{SHARE}.gpus_per_node",
        4,
        2,
        "4 - 4 for generation = 0",
    ),
    case("generation-nodes", APART, f"{SHARE}.num_nodes", 4, 2, "num_nodes` to 2 or 3"),
    case("generation-nodes", APART, f"{SHARE}.gpus_per_node", "null", 4, "gpus_per_node` to 4"),
    case("segment-divides-training", APART, "cluster.segment_size", 4, 2, "2 training nodes"),
    case("model-parallel-size", {}, TP, 3, 2, "16 training GPUs (4 x 4)"),
    case("model-parallel-size", {TP: 8}, "cluster.num_nodes", 3, 4, "`cluster.num_nodes` to 2 or 4"),
    case(
        "model-parallel-size",
        algorithm("distillation") | {"teacher.dtensor_cfg.enabled": True},
        "teacher.dtensor_cfg.tensor_parallel_size",
        3,
        2,
        "the teacher's layout",
    ),
    case(
        "model-parallel-size",
        algorithm("ppo") | {"value.megatron_cfg.enabled": True},
        "value.megatron_cfg.pipeline_model_parallel_size",
        5,
        4,
        "the value's layout",
    ),
    case(
        "expert-parallel-size",
        MEGATRON | {MEGATRON_TP: 2},
        "policy.megatron_cfg.expert_model_parallel_size",
        16,
        8,
        "EP 16 x TP 2 x PP 1 = 32",
    ),
    case("expert-parallel-size", {}, "policy.dtensor_cfg.expert_parallel_size", 32, 16, "EP 32"),
    case("replicate-size", {TP: 2}, "policy.dtensor_cfg.dp_replicate_size", 16, 8, "to 4 or 8"),
    case(
        "offload-on-one-gpu",
        {"cluster.num_nodes": 1, "cluster.gpus_per_node": 1},
        "policy.dtensor_cfg.cpu_offload",
        True,
        False,
        "1 GPU",
    ),
    case("training-backend", {}, "policy.megatron_cfg.enabled", True, False, "both"),
    case("training-backend", {}, "policy.dtensor_cfg.enabled", False, True, "neither"),
    case("dynamic-batching", {}, DYNAMIC, True, False, "both on"),
    case(
        "dynamic-batching",
        MEGATRON | UNPACKED | {DYNAMIC: True},
        "policy.megatron_cfg.pipeline_model_parallel_size",
        2,
        1,
        "needs PP 1",
    ),
    case("megatron-context-parallel", MEGATRON | UNPACKED, MEGATRON_CP, 2, 1, "needs sequence packing"),
    case("megatron-context-parallel", MEGATRON | {MEGATRON_CP: 2}, FUSED, True, False, "fused"),
    case("dtensor-context-parallel", {}, CP, 2, 1, "cannot pack"),
    case(
        "dtensor-context-parallel",
        UNPACKED | {CP: 2, TP: 2},
        "policy.dtensor_cfg.sequence_parallel",
        True,
        False,
        "CP 2 and TP 2",
    ),
    case(
        "sequence-length-multiple",
        MEGATRON | {MEGATRON_CP: 2, MEGATRON_TP: 2, "policy.megatron_cfg.sequence_parallel": True},
        "policy.make_sequence_length_divisible_by",
        2,
        8,
        "2 x CP 2 x TP 2 = 8",
    ),
    case("tensor-parallel-accuracy", {TP: 4}, "policy.logprob_batch_size", 4, 2, "logprob_batch_size` to 2"),
    case("needs-dtensor-v2", {f"{LORA}.enabled": True}, "policy.dtensor_cfg._v2", False, True, "LoRA"),
    case("draft-model", UNPACKED, "policy.draft.enabled", True, False, "DTensor"),
    case("draft-model", MEGATRON | {"policy.draft.enabled": True}, PACKING, True, False, "sequence packing"),
    case("logprob-chunks", MEGATRON, "policy.logprob_chunk_size", 1024, "null", "defer_fp32_logits"),
    case("lora-triton", {TP: 2, f"{LORA}.enabled": True}, f"{LORA}.use_triton", True, False, "TP 2"),
    case("global-batch-size", {}, "policy.train_global_batch_size", 100, 128, "to 64 or 128"),
    case("micro-batch-size", UNPACKED, "policy.train_micro_batch_size", 5, 4, "512 / DP 16 = 32"),
    case("rollout-batch-size", {}, "policy.train_global_batch_size", 48, 32, "prompts 64 x generations 8 = 512"),
    case(
        "on-policy-batch-size",
        {"loss_fn.force_on_policy_ratio": True},
        "policy.train_global_batch_size",
        256,
        512,
        "to 512",
    ),
    case("logprob-batch-size", UNPACKED, "policy.logprob_batch_size", 5, 4, "to 2 or 4", "warning"),
    case("batch-multiplier", {}, "grpo.batch_multiplier", 1.5, 1, "dynamic sampling is off"),
    case(
        "dataloader-batch-size",
        {"data.use_multiple_dataloader": True},
        "data.num_prompts_per_dataloader",
        24,
        32,
        "to 16 or 32",
    ),
    case("vllm-parallel-size", {}, f"{VLLM}.tensor_parallel_size", 3, 4, "16 generation GPUs"),
    case(
        "vllm-within-node",
        {"cluster.num_nodes": 3, "grpo.num_prompts_per_step": 48},
        f"{VLLM}.tensor_parallel_size",
        3,
        4,
        "to 2 or 4",
    ),
    case("vllm-pipeline-parallel", {}, f"{VLLM}.pipeline_parallel_size", 2, 1, "async_engine"),
    case("vllm-expert-parallel", {f"{VLLM}.tensor_parallel_size": 4}, f"{VLLM}.expert_parallel_size", 2, 4, "1 or 4"),
    case("vllm-expert-parallel", {f"{VLLM}.expert_parallel_size": 2}, f"{VLLM}.async_engine", True, False, "equal"),
    case("fp8-generation", {}, f"{VLLM}.precision", "fp8", "bfloat16", "importance sampling"),
    case("fp8-kv-cache", {}, f"{VLLM}.kv_cache_dtype", "fp8_e4m3", "auto", "`precision: fp8` and Megatron"),
    case("sampling-range", {}, f"{GENERATION}.top_p", 0, 1.0, "top_p"),
    case("sampling-range", {}, f"{GENERATION}.top_k", 0, -1, "top_k"),
    case(
        "refit-transport", {f"{GENERATION}.refit_transport": "nixl"}, f"{GENERATION}.backend", "sglang", "vllm", "vLLM"
    ),
    case("context-length", {}, f"{VLLM}.max_model_len", 2048, 4096, "4096 tokens", "warning"),
    case("context-length", {}, "data.max_input_seq_length", 4097, 4096, "prompts", "warning"),
    case("async-engine", ASYNC, f"{VLLM}.async_engine", False, True, "async_engine` to true"),
    case("async-engine", ASYNC, f"{GENERATION}.backend", "sglang", "dynamo", "`sglang` is not one"),
    case("async-importance-sampling", ASYNC, "loss_fn.use_importance_sampling_correction", False, True, "to true"),
    case("async-colocated", ASYNC, f"{GENERATION}.colocated.enabled", True, False, "share its GPUs"),
    case("async-unsupported", ASYNC, "grpo.reward_shaping.enabled", True, False, "reward_shaping"),
    case(
        "dynamo-in-flight-updates",
        ASYNC | {f"{GENERATION}.backend": "dynamo"},
        "grpo.async_grpo.in_flight_weight_updates",
        True,
        False,
        "in flight",
    ),
    case("reference-policy-skipped", {}, "grpo.skip_reference_policy_logprobs_calculation", True, False, "0.02"),
    case("dpo-batching", algorithm("dpo"), PACKING, True, False, "sequence packing"),
    case("reward-model-context-parallel", algorithm("rm") | UNPACKED, CP, 2, 1, "CP 1"),
    case("ppo-engine", algorithm("ppo"), f"{GENERATION}.backend", "megatron", "sglang", "`megatron`"),
    case("ppo-engine", algorithm("ppo") | APART, f"{GENERATION}.backend", "sglang", "vllm", "colocated"),
    case("fused-logprobs-packing", MEGATRON, FUSED, True, False, "sequence packing"),
    case("checkpoint-metric", {}, "checkpointing.metric_name", "val_reward", "val:reward", "`val:reward`"),
    case(
        "checkpoint-without-validation",
        {"checkpointing.keep_top_k": 3},
        "checkpointing.save_period",
        30,
        40,
        "to 40",
        "warning",
    ),
]
