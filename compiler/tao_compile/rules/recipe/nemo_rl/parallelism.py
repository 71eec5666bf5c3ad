"""A model's parallel layout against the GPUs that train. These hold for `policy`, `teacher` and `value`."""

from collections.abc import Sequence

from tao_compile.model.nodes import whole
from tao_compile.rules.recipe.nemo_rl.remedies import divisors, node_choices, size_choices
from tao_compile.rules.recipe.nemo_rl.run import Fault, Faults, Run, Size, keys_of, multiplied, product


def _undivided(run: Run, sizes: Sequence[Size], what: str) -> Faults:
    if run.gpus % product(sizes):
        yield Fault(
            f"{run.gpus_said} are not a multiple of the {run.model}'s {what}, {multiplied(sizes)}",
            f"Train on a multiple of {product(sizes)} GPUs, or choose sizes whose product divides {run.gpus}.",
            (*keys_of(sizes), *run.gpus_keys),
            size_choices(sizes, run.gpus) | node_choices(run),
        )


def model_parallel_size(run: Run) -> Faults:
    """The training GPUs must be a multiple of tensor x pipeline x context parallelism (TP x PP x CP).

    They are the cluster's, less those of the reward model, the teachers, and generation that is not colocated.

    Source: NeMo-RL, `models/policy/lm_policy.py`.
    """
    return _undivided(run, run.layout, "layout")


def expert_parallel_size(run: Run) -> Faults:
    """Experts have a grid of their own, which must divide the training GPUs too.

    With Megatron it is `expert_model_parallel_size` x `expert_tensor_parallel_size` x PP, where a null expert TP
    means TP. With DTensor it is `expert_parallel_size`.

    Source: megatron-core, `parallel_state.py`; nemo-automodel's device mesh.
    """
    sizes = [run.size("EP")]
    if run.is_megatron:
        experts = run.size("ETP")
        sizes += [run.size("TP") if run.recipe.get(experts.key) is None else experts, run.size("PP")]
    if run.replicas:  # unknown if the model's own layout is at fault
        yield from _undivided(run, sizes, "expert layout")


def replicate_size(run: Run) -> Faults:
    """With DTensor v2, `dp_replicate_size` must divide the training GPUs // (TP x CP x EP).

    Source: NeMo-RL, `models/automodel/setup.py`.
    """
    key = run.setting("dp_replicate_size")
    if run.is_dtensor_v2 and (copies := whole(run.recipe, key, 1)) > 1 and run.replicas:
        sizes = [*run.layout, run.size("EP")]
        if (shards := run.gpus // product(sizes)) % copies:
            yield Fault(
                f"`dp_replicate_size` {copies} does not divide {run.gpus} GPUs // ({multiplied(sizes)}) = {shards}",
                f"Set `{key}` to a divisor of {shards}.",
                (key, *keys_of(sizes), *run.gpus_keys),
                {key: divisors(shards), **node_choices(run)},
            )


def offload_on_one_gpu(run: Run) -> Faults:
    """DTensor v2 cannot use `cpu_offload` with a single training GPU.

    Source: NeMo-RL, `models/automodel/setup.py`.
    """
    key = run.setting("cpu_offload")
    if run.is_dtensor_v2 and run.on(key) and run.gpus == 1:
        fix = f"Set `{key}` to false, or train on 2 GPUs or more."
        yield Fault("`cpu_offload` needs more than the 1 GPU that trains", fix, (key, *run.gpus_keys))


CHECKS = (model_parallel_size, expert_parallel_size, replicate_size, offload_on_one_gpu)
