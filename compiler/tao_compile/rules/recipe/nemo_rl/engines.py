"""What the generation engines require."""

from collections.abc import Sequence

from tao_compile.model.nodes import GPUS, Unknown, number, text, whole
from tao_compile.rules.recipe.nemo_rl.remedies import divisors, size_choices
from tao_compile.rules.recipe.nemo_rl.run import (
    BACKEND,
    CORRECTION,
    GENERATION,
    Fault,
    Faults,
    Run,
    Size,
    keys_of,
    multiplied,
    product,
)

_VLLM = f"{GENERATION}.vllm_cfg"
_ASYNC, _PRECISION = f"{_VLLM}.async_engine", f"{_VLLM}.precision"
_SIZES = {"TP": "tensor_parallel_size", "PP": "pipeline_parallel_size", "EP": "expert_parallel_size"}


def _sizes(run: Run, *names: str) -> Sequence[Size]:
    if run.engine != "vllm":
        raise Unknown(_VLLM)
    keys = {name: f"{_VLLM}.{_SIZES[name]}" for name in names}
    return [Size(name, whole(run.recipe, key, 1), key) for name, key in keys.items()]


def vllm_parallel_size(run: Run) -> Faults:
    """The generation GPUs must be a multiple of vLLM's TP x PP.

    Source: NeMo-RL, `models/generation/vllm/vllm_generation.py`.
    """
    sizes, split = _sizes(run, "TP", "PP"), run.sound_split
    if (gpus := split.generation_gpus) % product(sizes):
        share = split.generation
        yield Fault(
            f"{gpus} generation GPUs are not a multiple of vLLM's {multiplied(sizes)}",
            f"Generate on a multiple of {product(sizes)} GPUs, or choose sizes whose product divides {gpus}.",
            (*keys_of(sizes), *((share.nodes_key, share.gpus_key) if share else run.gpus_keys)),
            size_choices(sizes, gpus),
        )


def vllm_within_node(run: Run) -> Faults:
    """A vLLM engine that fits one node is placed within one, so its TP x PP must divide the node's generation GPUs.

    Source: NeMo-RL, `models/generation/vllm/vllm_generation.py`.
    """
    sizes, split = _sizes(run, "TP", "PP"), run.sound_split
    engine, node = product(sizes), split.generation_gpus_per_node
    if engine < node and node % engine and not split.generation_gpus % engine:
        yield Fault(
            f"vLLM engines of {multiplied(sizes)} GPUs leave {node % engine} of each node's {node} over",
            f"Choose sizes whose product is one of {', '.join(map(str, divisors(node)))}.",
            (*keys_of(sizes), split.generation.gpus_key if split.generation else GPUS),
            size_choices(sizes, node),
        )


def vllm_pipeline_parallel(run: Run) -> Faults:
    """vLLM's pipeline parallelism needs its asynchronous engine.

    Source: NeMo-RL, `models/generation/vllm/vllm_generation.py`.
    """
    (stages,) = _sizes(run, "PP")
    if stages.value > 1 and not run.on(_ASYNC):
        fix = f"Set `{_ASYNC}` to true, or `{stages.key}` to 1."
        yield Fault(f"vLLM with {stages} needs `async_engine`", fix, (stages.key, _ASYNC))


def vllm_expert_parallel(run: Run) -> Faults:
    """vLLM's `expert_parallel_size`, if above 1, must be a multiple of its TP, and equal to it with `async_engine`.

    Source: NeMo-RL, `models/generation/vllm/vllm_generation.py`.
    """
    experts, tensor = _sizes(run, "EP", "TP")
    if experts.value in (1, tensor.value):
        return
    fix = f"Set `{experts.key}` to {' or '.join(map(str, sorted({1, tensor.value})))}"
    if experts.value % tensor.value:
        yield Fault(f"vLLM's {experts} is not a multiple of its {tensor}", f"{fix}.", (experts.key, tensor.key))
    elif run.on(_ASYNC):
        message = f"vLLM's asynchronous engine needs its {experts} to equal its {tensor}"
        yield Fault(message, f"{fix}, or `{_ASYNC}` to false.", (experts.key, tensor.key, _ASYNC))


def fp8_generation(run: Run) -> Faults:
    """GRPO and PPO need importance sampling correction when vLLM generates in FP8.

    Source: NeMo-RL, `algorithms/grpo.py` and `ppo.py`.
    """
    is_fp8 = run.is_rl and run.engine == "vllm" and run.recipe.get(_PRECISION) == "fp8"
    if is_fp8 and not run.on(CORRECTION):
        message = "generation in FP8 needs importance sampling correction"
        yield Fault(message, f"Set `{CORRECTION}` to true.", (_PRECISION, CORRECTION))


def fp8_kv_cache(run: Run) -> Faults:
    """An FP8 KV cache needs FP8 weights in vLLM, its synchronous engine, and Megatron training with PP 1.

    Source: NeMo-RL, `algorithms/grpo.py` and `ppo.py`.
    """
    key = f"{_VLLM}.kv_cache_dtype"
    if not (run.is_rl and run.engine == "vllm" and text(run.recipe, key).startswith("fp8")):
        return
    needs = (
        (text(run.recipe, _PRECISION, "") != "fp8", _PRECISION, "`precision: fp8`"),
        (run.on(_ASYNC), _ASYNC, "`async_engine: false`"),
        (not run.is_megatron, run.setting("enabled"), "Megatron training"),
        (run.size("PP").value > 1, run.size("PP").key, "`pipeline_model_parallel_size: 1`"),
    )
    if unmet := {other: need for is_unmet, other, need in needs if is_unmet}:
        said = " and ".join(unmet.values())
        yield Fault(f"an FP8 KV cache needs {said}", f"Set `{key}` to auto, or use {said}.", (key, *unmet))


def sampling_range(run: Run) -> Faults:
    """vLLM takes a `top_p` above 0 and at most 1, and a `top_k` that is null, -1 or at least 1.

    Source: NeMo-RL, `models/generation/vllm/vllm_generation.py`.
    """
    top_p, top_k = f"{GENERATION}.top_p", f"{GENERATION}.top_k"
    if run.engine != "vllm":
        return
    if not 0 < (share := number(run.recipe, top_p, 1)) <= 1:
        yield Fault(f"`top_p` is {share}, not above 0 and at most 1", "Set it to 1.0 for no filtering.", (top_p,))
    if (count := number(run.recipe, top_k, -1)) < 1 and count != -1:
        yield Fault(f"`top_k` is {count}, not -1 or at least 1", "Set it to null for no filtering.", (top_k,))


def refit_transport(run: Run) -> Faults:
    """GRPO's `refit_transport` works only with vLLM.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    key = f"{GENERATION}.refit_transport"
    if run.algorithm == "grpo" and run.engine != "vllm" and text(run.recipe, key):
        fix = f"Set `{key}` to null, or `{BACKEND}` to vllm."
        yield Fault(f"`refit_transport` needs vLLM, not `{run.engine}`", fix, (key, BACKEND))


def context_length(run: Run) -> Faults:
    """vLLM's `max_model_len` should hold the longest sequence, and the longest prompt.

    Otherwise generation fails or is cut short when a long one arrives, which may be hours in. Whether one does depends
    on the data, so this is a warning.

    Source: a user's report in NeMo-RL's tracker.
    """
    if run.engine != "vllm":
        return
    key = f"{_VLLM}.max_model_len"
    limit = whole(run.recipe, key)
    lengths = {"sequences": "policy.max_total_sequence_length", "prompts": "data.max_input_seq_length"}
    longest, what = max((whole(run.recipe, other, 1), what) for what, other in lengths.items())
    if longest > limit:
        message = f"{what} may have {longest} tokens, but vLLM's context holds {limit}"
        fix = f"Set `{key}` to {longest}, or `{lengths[what]}` to {limit}."
        yield Fault(message, fix, (key, lengths[what]), severity="warning")


ARITHMETIC = (vllm_parallel_size, vllm_within_node)
CHECKS = (
    vllm_pipeline_parallel,
    vllm_expert_parallel,
    fp8_generation,
    fp8_kv_cache,
    sampling_range,
    refit_transport,
    context_length,
)
