"""Batches that must divide evenly. Most of these fail at the first training step, after a whole rollout."""

from collections.abc import Sequence
from math import gcd

from tao_compile.model.nodes import Unknown, number, whole
from tao_compile.rules.recipe.nemo_rl.remedies import divisors, multiples, node_choices
from tao_compile.rules.recipe.nemo_rl.run import ON_POLICY, Fault, Faults, Run, Size, keys_of, multiplied, product
from tao_compile.values import Key

_GLOBAL, _MICRO = "policy.train_global_batch_size", "policy.train_micro_batch_size"


def _rollout(run: Run) -> tuple[Size, Size]:
    """The factors of the samples in one step."""
    if run.algorithm not in ("grpo", "ppo", "distillation"):
        raise Unknown("rollout")
    prompts, each = f"{run.algorithm}.num_prompts_per_step", f"{run.algorithm}.num_generations_per_prompt"
    return Size("prompts", whole(run.recipe, prompts), prompts), Size("generations", whole(run.recipe, each), each)


def _replicas_said(run: Run) -> str:
    return f"DP {run.replicas} = {run.gpus} GPUs / ({' x '.join(map(str, run.layout))})"


def _batch_choices(run: Run, step: int) -> dict[Key, Sequence[int]]:
    try:
        batches = [batch for batch in divisors(product(_rollout(run))) if batch % step == 0]
    except Unknown:
        batches = list(multiples(step, whole(run.recipe, _GLOBAL)))
    return {_GLOBAL: batches, **node_choices(run)}


def _has_fixed_micro_batches(run: Run) -> bool:
    return not (run.on(run.packing) or run.on(run.dynamic))


def global_batch_size(run: Run) -> Faults:
    """`train_global_batch_size` must be a multiple of the data-parallel size: training GPUs / (TP x PP x CP).

    Source: NeMo-RL, `distributed/batched_data_dict.py`.
    """
    if (batch := whole(run.recipe, _GLOBAL)) % run.replicas:
        yield Fault(
            f"the global batch of {batch} is not a multiple of {_replicas_said(run)}",
            f"Make `{_GLOBAL}` a multiple of {run.replicas}, such as {-(-batch // run.replicas) * run.replicas}.",
            (_GLOBAL, *run.gpus_keys, *keys_of(run.layout)),
            _batch_choices(run, run.replicas),
        )


def micro_batch_size(run: Run) -> Faults:
    """Each data-parallel rank's share of the global batch must be a multiple of `train_micro_batch_size`.

    Sequence packing and dynamic batching make their own micro batches, and lift this.

    Source: NeMo-RL, `distributed/batched_data_dict.py`.
    """
    if not _has_fixed_micro_batches(run):
        return
    batch, micro = whole(run.recipe, _GLOBAL), whole(run.recipe, _MICRO)
    share, rest = divmod(batch, run.replicas)
    if not rest and share % micro:
        yield Fault(
            f"each rank gets {batch} / DP {run.replicas} = {share} samples, not a multiple of the micro batch, {micro}",
            f"Set `{_MICRO}` to a divisor of {share}.",
            (_MICRO, _GLOBAL, *run.gpus_keys, *keys_of(run.layout)),
            {_MICRO: divisors(share), **_batch_choices(run, run.replicas * micro)},
        )


def rollout_batch_size(run: Run) -> Faults:
    """A step's samples, prompts x generations for each, must be a multiple of `train_global_batch_size`.

    Source: NeMo-RL, `distributed/batched_data_dict.py`.
    """
    rollout, batch = _rollout(run), whole(run.recipe, _GLOBAL)
    if product(rollout) % batch and not (run.is_rl and run.on(ON_POLICY)):
        prompts, each = rollout
        yield Fault(
            f"a step's samples, {multiplied(rollout)}, are not a multiple of the global batch of {batch}",
            f"Set `{_GLOBAL}` to a divisor of {product(rollout)}.",
            (_GLOBAL, prompts.key, each.key),
            {
                _GLOBAL: divisors(product(rollout)),
                prompts.key: multiples(batch // gcd(batch, each.value), prompts.value),
            },
        )


def on_policy_batch_size(run: Run) -> Faults:
    """`loss_fn.force_on_policy_ratio` allows one optimiser step for a rollout, so the global batch must be all of it.

    Source: NeMo-RL, `algorithms/grpo.py` and `ppo.py`.
    """
    if run.is_rl and run.on(ON_POLICY) and (batch := whole(run.recipe, _GLOBAL)) != product(rollout := _rollout(run)):
        yield Fault(
            f"`force_on_policy_ratio` needs the global batch of {batch} to equal {multiplied(rollout)}",
            f"Set `{ON_POLICY}` to false, or make the two equal.",
            (_GLOBAL, ON_POLICY, *(size.key for size in rollout)),
            {_GLOBAL: [product(rollout)]},
        )


def logprob_batch_size(run: Run) -> Faults:
    """Without packing or dynamic batching, each rank's share of a rollout must be a multiple of `logprob_batch_size`.

    This is a warning, since some settings skip the pass that computes log-probabilities.

    Source: NeMo-RL, `distributed/batched_data_dict.py`.
    """
    if not run.is_rl or not _has_fixed_micro_batches(run):
        return
    key, rollout = "policy.logprob_batch_size", _rollout(run)
    share, rest = divmod(product(rollout), run.replicas)
    if not rest and share % (batch := whole(run.recipe, key)):
        yield Fault(
            f"each rank gets {product(rollout)} / DP {run.replicas} = {share} samples of a rollout, "
            f"not a multiple of the log-probability batch of {batch}",
            f"Set `{key}` to a divisor of {share}.",
            (key, *(size.key for size in rollout), *run.gpus_keys, *keys_of(run.layout)),
            {key: divisors(share)},
            "warning",
        )


def batch_multiplier(run: Run) -> Faults:
    """`batch_multiplier` oversamples for dynamic sampling, and must be 1 without it.

    Source: NeMo-RL, `algorithms/grpo.py` and `ppo.py`.
    """
    key, sampling = f"{run.algorithm}.batch_multiplier", f"{run.algorithm}.use_dynamic_sampling"
    if run.is_rl and (factor := number(run.recipe, key, 1)) != 1 and not run.on(sampling):
        message = f"`batch_multiplier` is {factor}, but dynamic sampling is off"
        yield Fault(message, f"Set `{key}` to 1, or `{sampling}` to true.", (key, sampling))


def dataloader_batch_size(run: Run) -> Faults:
    """With `data.use_multiple_dataloader`, a step's prompts must be a multiple of `num_prompts_per_dataloader`.

    Under dynamic sampling, both are first multiplied by `batch_multiplier` and rounded down.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    if run.algorithm != "grpo" or not run.on("data.use_multiple_dataloader"):
        return
    key, prompts = "data.num_prompts_per_dataloader", _rollout(run)[0]
    factor = number(run.recipe, "grpo.batch_multiplier", 1) if run.on("grpo.use_dynamic_sampling") else 1
    step, each = int(prompts.value * factor), int(whole(run.recipe, key) * factor)
    if each > 0 and step % each:
        scaled = f", both after `batch_multiplier` {factor}" if factor != 1 else ""
        message = f"a step's {step} prompts are not a multiple of the {each} from each dataloader{scaled}"
        fix = f"Set `{key}` to {prompts.value}."
        yield Fault(message, fix, (key, prompts.key), {key: divisors(prompts.value)})


CHECKS = (
    global_batch_size,
    micro_batch_size,
    rollout_batch_size,
    on_policy_batch_size,
    logprob_batch_size,
    batch_multiplier,
    dataloader_batch_size,
)
