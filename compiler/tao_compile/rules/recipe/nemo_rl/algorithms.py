"""What each algorithm requires. Asynchronous GRPO checks its needs only after the models have loaded."""

from tao_compile.model.nodes import TEACHERS, flag, number, text, whole
from tao_compile.rules.recipe.nemo_rl.run import BACKEND, COLOCATED, CORRECTION, GENERATION, Fault, Faults, Run
from tao_compile.values import Key

_ASYNC = "grpo.async_grpo.enabled"
_NOT_ASYNC = (
    "grpo.use_dynamic_sampling",
    "grpo.reward_scaling.enabled",
    "grpo.reward_shaping.enabled",
    "data.use_multiple_dataloader",
)
_METRIC = "checkpointing.metric_name"


def _synchronous_engine(run: Run, user: str, key: Key) -> Faults:
    if run.engine in ("vllm", "trtllm"):
        if not run.on(switch := f"{GENERATION}.{run.engine}_cfg.async_engine"):
            yield Fault(f"{user} an asynchronous engine", f"Set `{switch}` to true.", (key, switch))
    elif run.engine not in ("megatron", "dynamo"):
        fix = f"Set `{BACKEND}` to vllm or trtllm, with `async_engine`, or to megatron or dynamo."
        yield Fault(f"{user} an asynchronous engine, and `{run.engine}` is not one", fix, (key, BACKEND))


def async_engine(run: Run) -> Faults:
    """Asynchronous GRPO needs vLLM or TRT-LLM with `async_engine`, or Megatron or Dynamo generation. Not SGLang.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.is_async:
        yield from _synchronous_engine(run, "asynchronous GRPO needs", _ASYNC)


def teachers_async_engine(run: Run) -> Faults:
    """Teachers on nodes of their own need asynchronous rollouts, from the same engines as asynchronous GRPO.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.split.teachers and not run.is_async:
        is_sglang_async = run.engine == "sglang" and run.on(f"{GENERATION}.use_async_rollouts")
        if not is_sglang_async:
            yield from _synchronous_engine(run, "teachers on their own nodes need", (*TEACHERS, "enabled"))


def async_importance_sampling(run: Run) -> Faults:
    """Asynchronous GRPO trains on samples from older weights, and needs importance sampling correction.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.is_async and not run.on(CORRECTION):
        message = "asynchronous GRPO needs importance sampling correction"
        yield Fault(message, f"Set `{CORRECTION}` to true.", (_ASYNC, CORRECTION))


def async_colocated(run: Run) -> Faults:
    """Asynchronous GRPO generates while it trains, so generation needs its own GPUs, unless Megatron does it.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.is_async and run.engine != "megatron" and run.on(COLOCATED):
        fix = f"Set `{COLOCATED}` to false, and give generation its share under `colocated.resources`."
        yield Fault("asynchronous GRPO cannot share its GPUs with generation", fix, (_ASYNC, COLOCATED))


def async_unsupported(run: Run) -> Faults:
    """Asynchronous GRPO supports no dynamic sampling, reward scaling, reward shaping or multiple dataloaders.

    Source: NeMo-RL, `examples/run_grpo.py`.
    """
    if run.is_async and (used := [key for key in _NOT_ASYNC if run.recipe.get(key) is True]):
        said = " and ".join(f"`{key}`" for key in used)
        yield Fault(f"asynchronous GRPO does not support {said}", f"Set {said} to false.", (_ASYNC, *used))


def dynamo_in_flight_updates(run: Run) -> Faults:
    """Dynamo finishes its rollouts before it takes new weights, so `in_flight_weight_updates` must be off.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.engine == "dynamo" and run.on(key := "grpo.async_grpo.in_flight_weight_updates"):
        yield Fault("Dynamo cannot update weights in flight", f"Set `{key}` to false.", (key, BACKEND))


def reference_policy_skipped(run: Run) -> Faults:
    """The KL penalty needs the reference policy's log-probabilities, so it must be 0 when they are skipped.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    skip, key = "grpo.skip_reference_policy_logprobs_calculation", "loss_fn.reference_policy_kl_penalty"
    if run.on(skip) and (penalty := number(run.recipe, key)):
        message = f"the KL penalty is {penalty}, but the reference policy's log-probabilities are skipped"
        yield Fault(message, f"Set `{key}` to 0, or `{skip}` to false.", (skip, key))


def dpo_batching(run: Run) -> Faults:
    """DPO needs its pairs in order, which sequence packing and dynamic batching do not keep.

    Source: NeMo-RL, `algorithms/dpo.py`.
    """
    for key, what in ((run.packing, "sequence packing"), (run.dynamic, "dynamic batching")):
        if run.algorithm == "dpo" and run.on(key):
            yield Fault(f"DPO does not support {what}", f"Set `{key}` to false.", (key,))


def reward_model_context_parallel(run: Run) -> Faults:
    """A reward model cannot be trained with DTensor's context parallelism.

    Source: NeMo-RL, `algorithms/rm.py`.
    """
    if run.algorithm == "rm" and not run.is_megatron and (context := run.size("CP")).value > 1:
        message = f"reward-model training on DTensor needs CP 1, not {context.value}"
        yield Fault(message, f"Set `{context.key}` to 1.", (context.key,))


def ppo_engine(run: Run) -> Faults:
    """PPO generates with vLLM, or with SGLang if generation is colocated.

    Source: NeMo-RL, `algorithms/ppo.py`.
    """
    if run.algorithm != "ppo" or run.engine == "vllm":
        return
    if run.engine != "sglang":
        yield Fault(f"PPO cannot generate with `{run.engine}`", f"Set `{BACKEND}` to vllm.", (BACKEND,))
    elif not flag(run.recipe, COLOCATED, True):
        fix = f"Set `{BACKEND}` to vllm, or `{COLOCATED}` to true."
        yield Fault("PPO can use SGLang only if generation is colocated", fix, (BACKEND, COLOCATED))


def fused_logprobs_packing(run: Run) -> Faults:
    """In GRPO, Megatron's `use_fused_linear_logprobs` would mix tokens of packed sequences, so packing must be off.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    key = run.setting("use_fused_linear_logprobs")
    is_fused = run.algorithm == "grpo" and run.is_megatron and run.on(key)
    if is_fused and run.on(run.packing) and run.size("CP").value == 1:  # else `megatron-context-parallel` says so
        fix = f"Set `{key}` or `{run.packing}` to false."
        yield Fault("fused log-probabilities do not work with sequence packing", fix, (key, run.packing))


def checkpoint_metric(run: Run) -> Faults:
    """`checkpointing.metric_name` must be null, or start with `train:` or `val:`. It is first read at the first save.

    Source: NeMo-RL, `algorithms/grpo.py` and the other algorithms.
    """
    if run.algorithm and run.on("checkpointing.enabled"):
        name = text(run.recipe, _METRIC)
        if not name.startswith(("train:", "val:")):
            source = "train" if name.startswith("train") else "val"
            fix = f"Write `{source}:{name.removeprefix(source).lstrip('_/') or 'NAME'}`, or null."
            yield Fault("the checkpoint metric does not start with `train:` or `val:`", fix, (_METRIC,))


def checkpoint_without_validation(run: Run) -> Faults:
    """Checkpoints that are ranked by a `val:` metric should be saved on steps that validate.

    Others have no metric, so `keep_top_k` cannot tell how good they are, and may delete the best.

    Source: a user's report in NeMo-RL's tracker.
    """
    if not run.on("checkpointing.enabled") or not text(run.recipe, _METRIC).startswith("val:"):
        return
    keys = "checkpointing.save_period", f"{run.algorithm}.val_period"
    saves, validates = whole(run.recipe, keys[0]), whole(run.recipe, keys[1], least=0)
    whole(run.recipe, "checkpointing.keep_top_k")  # without it, none is deleted
    if not validates:
        message = "checkpoints are ranked by validation, which never runs"
        yield Fault(
            message, f"Set `{keys[1]}` to {saves}, or `{_METRIC}` to null.", (keys[1], _METRIC), severity="warning"
        )
    elif saves % validates:
        message = f"checkpoints are ranked by validation, but saved every {saves} steps and validated every {validates}"
        fix = f"Set `{keys[0]}` to {-(-saves // validates) * validates}, or `{keys[1]}` to {saves}."
        yield Fault(message, fix, keys, severity="warning")


CHECKS = (
    async_engine,
    teachers_async_engine,
    async_importance_sampling,
    async_colocated,
    async_unsupported,
    dynamo_in_flight_updates,
    reference_policy_skipped,
    dpo_batching,
    reward_model_context_parallel,
    ppo_engine,
    fused_logprobs_packing,
    checkpoint_metric,
    checkpoint_without_validation,
)
