"""How the nodes are divided between training, generation, teachers and the reward model."""

from collections.abc import Sequence

from tao_compile.model.nodes import GPUS, NODES, SEGMENT, Split, whole
from tao_compile.rules.recipe.nemo_rl.remedies import divisors, node_choices
from tao_compile.rules.recipe.nemo_rl.run import COLOCATED, Fault, Faults, Run
from tao_compile.values import Key, dotted


def _nodes_said(split: Split) -> str:
    taken = split.cluster.nodes - split.policy_nodes
    return f"{split.policy_nodes} nodes" + (f" ({split.cluster.nodes} less {taken} for other models)" if taken else "")


def no_nodes_for_policy(run: Run) -> Faults:
    """The reward model and the teachers take their nodes from `cluster.num_nodes`, and must leave the policy one.

    A teacher takes 1 node unless `default_teacher_cfg` or `teacher_overrides` says otherwise.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    split = run.split
    if split.fault == "policy-nodes":
        taken = split.cluster.nodes - split.policy_nodes
        shares = [*filter(None, [split.reward]), *split.teachers]
        takers = [*(["the reward model"] if split.reward else []), *(["the teachers"] if split.teachers else [])]
        message = (
            f"no node is left for the policy: {split.cluster.nodes} in the cluster - {taken} for {' and '.join(takers)}"
            f" = {split.policy_nodes}"
        )
        least = taken + 1 + (split.generation.nodes if split.generation else 0)
        keys: tuple[Key, ...] = (NODES, *(share.nodes_key for share in shares))
        yield Fault(message, f"Set `{NODES}` to {least} or more.", keys, {NODES: range(least, least + 12)})


def teacher_exceeds_node(run: Run) -> Faults:
    """A teacher's `gpus_per_node` must fit one node. It is 8 by default, which 4-GPU nodes cannot give.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    size = run.split.cluster.gpus
    for key, teacher in {teacher.gpus_key: teacher for teacher in run.split.teachers if teacher.gpus > size}.items():
        default = " by default" if run.recipe.get(key) is None else ""
        message = f"a teacher takes {teacher.gpus} GPUs in each node{default}, but a node has {size}"
        yield Fault(message, f"Set `{dotted(key)}` to {size} or less.", (key, GPUS))


def no_gpus_for_policy(run: Run) -> Faults:
    """On one node, the reward model takes its GPUs from that node, and must leave the policy one.

    Source: NeMo-RL, `algorithms/grpo.py`.
    """
    reward, size = run.split.reward, run.split.cluster.gpus
    if reward and run.split.fault == "reward-gpus":
        message = f"no GPU is left for the policy: {size} - {reward.gpus} for the reward model = {size - reward.gpus}"
        fix = f"Set `{NODES}` to {reward.nodes + 1}, so that the reward model has its own."
        yield Fault(message, fix, (reward.gpus_key, GPUS), {reward.gpus_key: range(1, size), NODES: range(2, 6)})


def generation_gpus(run: Run) -> Faults:
    """Generation that is not colocated, on the policy's only node, needs some of its GPUs and must leave some.

    `colocated.resources.gpus_per_node` says how many; `num_nodes` there must be 1 or null.

    Source: NeMo-RL, `algorithms/grpo.py`, `ppo.py` and `distillation.py`.
    """
    split = run.split
    if not (share := split.generation) or split.fault != "shared-node":
        return
    free = split.training_gpus_per_node + share.gpus
    if share.nodes > 1:
        message = f"generation asks for {share.nodes} nodes, but shares the policy's only one"
        fix = f"Set `{dotted(share.nodes_key)}` to 1 and `gpus_per_node` there to fewer than {free}."
        yield Fault(message, fix, (share.nodes_key, NODES), {NODES: range(share.nodes + 1, share.nodes + 12)})
        return
    message = (
        f"no GPU is left for training: {free} - {share.gpus} for generation = {free - share.gpus}"
        if share.gpus
        else f"generation is not colocated, but is given none of the node's {free} GPUs"
    )
    fix = f"Set `{COLOCATED}` to true, or add a node for generation."
    keys = (share.gpus_key, *((NODES, GPUS) if share.gpus else (COLOCATED,)))
    yield Fault(message, fix, keys, {share.gpus_key: range(1, free)})


def generation_nodes(run: Run) -> Faults:
    """Generation that is not colocated, on several nodes, takes whole nodes from `cluster.num_nodes`.

    In `colocated.resources`, `num_nodes` must leave training at least one, and `gpus_per_node` must equal the
    cluster's. Neither may be null.

    Source: NeMo-RL, `algorithms/grpo.py`, `ppo.py` and `distillation.py`.
    """
    split = run.split
    if not (share := split.generation) or split.fault != "generation-nodes":
        return
    nodes, size = split.policy_nodes, split.cluster.gpus
    gpus_fix = f"`{dotted(share.gpus_key)}` to {size}"
    if 0 < share.nodes < nodes:
        message = f"generation takes whole nodes of {size} GPUs, but its `gpus_per_node` is {share.gpus or 'not set'}"
        yield Fault(message, f"Set {gpus_fix}.", (share.gpus_key, GPUS if share.gpus else COLOCATED))
        return
    message = (
        f"no node is left for training: {_nodes_said(split)} - {share.nodes} for generation = {nodes - share.nodes}"
        if share.nodes
        else f"generation is not colocated, but is given none of the {_nodes_said(split)}"
    )
    fix = f"Set `{dotted(share.nodes_key)}` to {nodes // 2}" + (f", and {gpus_fix}." if share.gpus != size else ".")
    choices: dict[Key, Sequence[int]] = {
        share.nodes_key: [nodes - 2**power for power in range((nodes - 1).bit_length())]
    }
    keys = (share.nodes_key, NODES if share.nodes else COLOCATED)
    yield Fault(message, fix, keys, {**choices, **(node_choices(run) if share.nodes else {})})


def segment_divides_training(run: Run) -> Faults:
    """`cluster.segment_size` must divide the nodes that train, which may be fewer than `cluster.num_nodes`.

    NeMo-RL enforces this only where workers advertise their NVLink domain, as generated ones do on a profile that has
    domains. Elsewhere it ignores the setting, and this is a warning.

    Source: NeMo-RL, `distributed/virtual_cluster.py`.
    """
    size, nodes = whole(run.recipe, SEGMENT), run.sound_split.training_nodes
    if nodes % size:
        enforced = any("nvlink_domain" in repr((group.main, group.settings)) for group in run.plan.trainer.workers)
        yield Fault(
            f"{nodes} training nodes do not split into segments of {size}: {nodes} = {nodes // size} x {size}"
            f" + {nodes % size}",
            f"Set `{SEGMENT}` to a divisor of {nodes}, or to null.",
            (SEGMENT, *(key for key in run.gpus_keys if key != GPUS)),
            {SEGMENT: [size for size in divisors(nodes) if size > 1 or nodes == 1], **node_choices(run)},
            "error" if enforced else "warning",
        )


CHECKS = (
    no_nodes_for_policy,
    teacher_exceeds_node,
    no_gpus_for_policy,
    generation_gpus,
    generation_nodes,
    segment_divides_training,
)
