"""Settings that a training backend refuses together. These hold for `policy`, `teacher` and `value`."""

from tao_compile.model.nodes import whole
from tao_compile.rules.recipe.environment import driver_has
from tao_compile.rules.recipe.nemo_rl.run import ON_POLICY, Fault, Faults, Run, Size, keys_of, multiplied, product

_IGNORE_ACCURACY = "NRL_IGNORE_TP_ACCURACY_CHECK"


def training_backend(run: Run) -> Faults:
    """Exactly one of `megatron_cfg.enabled` and `dtensor_cfg.enabled` must be true. A parent often has the other on.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    megatron, dtensor = keys = f"{run.model}.megatron_cfg.enabled", f"{run.model}.dtensor_cfg.enabled"
    both = run.on(megatron)
    if run.algorithm and both == run.on(dtensor) and any(run.recipe.get(key) is not None for key in keys):
        message = f"the {run.model} has {'both Megatron and' if both else 'neither Megatron nor'} DTensor enabled"
        yield Fault(message, f"Set `{dtensor}` or `{megatron}` to {'false' if both else 'true'}.", keys)


def dynamic_batching(run: Run) -> Faults:
    """Dynamic batching works neither with sequence packing nor with pipeline parallelism.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    if not run.algorithm or not run.on(run.dynamic) or run.algorithm == "dpo":  # DPO allows neither
        return
    if run.on(run.packing):
        fix = f"Set `{run.dynamic}` or `{run.packing}` to false."
        yield Fault("dynamic batching and sequence packing are both on", fix, (run.dynamic, run.packing))
    elif (stages := run.size("PP")).value > 1:
        fix = f"Set `{run.dynamic}` to false, or `{stages.key}` to 1."
        yield Fault(f"dynamic batching needs PP 1, not {stages.value}", fix, (run.dynamic, stages.key))


def megatron_context_parallel(run: Run) -> Faults:
    """Megatron's context parallelism needs sequence packing on, and `use_fused_linear_logprobs` off.

    Source: NeMo-RL, `models/megatron/setup.py`.
    """
    if not run.is_megatron or (context := run.size("CP")).value == 1:
        return
    if not run.on(run.packing):
        fix = f"Set `{run.packing}` to true, or `{context.key}` to 1."
        yield Fault(f"Megatron with {context} needs sequence packing", fix, (context.key, run.packing))
    if run.on(fused := run.setting("use_fused_linear_logprobs")):
        fix = f"Set `{fused}` to false."
        yield Fault(f"Megatron with {context} cannot use fused log-probabilities", fix, (context.key, fused))


def dtensor_context_parallel(run: Run) -> Faults:
    """DTensor's context parallelism needs sequence packing off, and excludes `sequence_parallel` with TP above 1.

    Source: NeMo-RL, `models/automodel/setup.py`.
    """
    if run.is_megatron or (context := run.size("CP")).value == 1:
        return
    if run.on(run.packing):
        fix = f"Set `{run.packing}` to false, or `{context.key}` to 1."
        yield Fault(f"DTensor with {context} cannot pack sequences", fix, (context.key, run.packing))
    if run.on(sequence := run.setting("sequence_parallel")) and (tensor := run.size("TP")).value > 1:
        message = f"DTensor with {context} and {tensor} cannot use `sequence_parallel`"
        yield Fault(
            message, f"Set `{sequence}` to false, or `{context.key}` to 1.", (context.key, sequence, tensor.key)
        )


def sequence_length_multiple(run: Run) -> Faults:
    """With Megatron and packing, `make_sequence_length_divisible_by` must let every rank have an equal piece.

    It must be a multiple of 2 x CP if CP is above 1, times TP if `sequence_parallel` is on. Otherwise the first
    forward pass fails.

    Source: NeMo-RL, `models/megatron/data.py`.
    """
    if not run.is_megatron or not run.on(run.packing):
        return
    key, context = f"{run.model}.make_sequence_length_divisible_by", run.size("CP")
    sizes = [context] if context.value > 1 else []
    if run.on(run.setting("sequence_parallel")) and run.size("TP").value > 1:
        sizes.append(run.size("TP"))
    factors = [Size("", 2, key), *sizes] if context.value > 1 else sizes
    if (given := whole(run.recipe, key)) % (needed := product(factors)):
        message = f"sequences are padded to a multiple of {given}, but must split into {multiplied(factors).strip()}"
        yield Fault(message, f"Set `{key}` to {-(-given // needed) * needed}.", (key, *keys_of(sizes)))


def tensor_parallel_accuracy(run: Run) -> Faults:
    """With TP of 4 or more, `train_micro_batch_size` must equal `logprob_batch_size`: results vary with the batch.

    NeMo-RL skips its check with `loss_fn.force_on_policy_ratio`, or if `NRL_IGNORE_TP_ACCURACY_CHECK` has any value
    in the driver, even `0`. That is seen in the head's `env`, `launch.env`, `launch.secretEnv` and the entrypoint,
    but not in the image, an `envFrom` or a sourced file. PPO's value model has no such check.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    if run.model == "value" or (tensor := run.size("TP")).value < 4 or (run.is_rl and run.on(ON_POLICY)):
        return
    keys = f"{run.model}.train_micro_batch_size", f"{run.model}.logprob_batch_size"
    micro, logprob = (whole(run.recipe, key) for key in keys)
    if micro != logprob and not driver_has(run.plan, _IGNORE_ACCURACY):
        message = f"with {tensor}, the micro batch ({micro}) and the log-probability batch ({logprob}) must be equal"
        fix = f"Set `{keys[1]}` to {micro}. To accept the inaccuracy, add `{_IGNORE_ACCURACY}: 1` to `launch.env`."
        yield Fault(message, fix, (*keys, tensor.key))


def needs_dtensor_v2(run: Run) -> Faults:
    """LoRA, and `dp_replicate_size` above 1, need DTensor's second version.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    if run.is_megatron or run.is_dtensor_v2:
        return
    version, lora, copies = map(run.setting, ("_v2", "lora_cfg.enabled", "dp_replicate_size"))
    used = {"LoRA": lora} if run.on(lora) else {}
    if (count := whole(run.recipe, copies, 1)) > 1:
        used[f"`dp_replicate_size` {count}"] = copies
    if used:
        message = f"DTensor v1 does not support {' or '.join(used)}"
        yield Fault(message, f"Set `{version}` to true.", (*used.values(), version))


def draft_model(run: Run) -> Faults:
    """Training a draft model needs Megatron, without sequence packing.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    if not run.on(key := f"{run.model}.draft.enabled"):
        return
    if not run.is_megatron:
        fix = f"Set `{key}` to false, or train with `megatron_cfg`."
        yield Fault("a draft model cannot be trained with DTensor", fix, (key, run.setting("enabled")))
    elif run.on(run.packing):
        fix = f"Set `{run.packing}` or `{key}` to false."
        yield Fault("a draft model cannot be trained with sequence packing", fix, (key, run.packing))


def logprob_chunks(run: Run) -> Faults:
    """With Megatron, `logprob_chunk_size` needs `megatron_cfg.defer_fp32_logits`.

    Source: NeMo-RL, `models/megatron/setup.py`.
    """
    key, defer = f"{run.model}.logprob_chunk_size", run.setting("defer_fp32_logits")
    if run.is_megatron and (size := whole(run.recipe, key, 0, least=0)) and not run.on(defer):
        message = f"log-probabilities in chunks of {size} need `defer_fp32_logits`"
        yield Fault(message, f"Set `{defer}` to true, or `{key}` to null.", (key, defer))


def lora_triton(run: Run) -> Faults:
    """DTensor v2's Triton kernels for LoRA do not work with tensor parallelism.

    Source: NeMo-RL, `models/automodel/setup.py`.
    """
    lora, triton = run.setting("lora_cfg.enabled"), run.setting("lora_cfg.use_triton")
    if run.is_dtensor_v2 and run.on(lora) and run.on(triton) and (tensor := run.size("TP")).value > 1:
        yield Fault(f"LoRA with {tensor} cannot use Triton", f"Set `{triton}` to false.", (triton, lora, tensor.key))


CHECKS = (
    training_backend,
    dynamic_batching,
    megatron_context_parallel,
    dtensor_context_parallel,
    sequence_length_multiple,
    tensor_parallel_accuracy,
    needs_dtensor_v2,
    draft_model,
    logprob_chunks,
    lora_triton,
)
