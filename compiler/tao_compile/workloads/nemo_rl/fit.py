"""`fit: true`: the same GPUs for every part of a recipe, on nodes of another size."""

from tao_compile.diagnostics import Refusal, refuse
from tao_compile.model.inputs import Inputs
from tao_compile.model.nodes import GPUS, GYM_NODES, NODES, SEGMENT, Share, Split, Unknown, known, split_of
from tao_compile.source.config import Config
from tao_compile.values import Key, KeyPath, key_path, put


def fitted_values(inputs: Inputs, recipe: Config) -> dict[KeyPath, int]:
    """The values to set, or none if the recipe already suits the profile."""
    try:
        split = split_of(recipe)
        size = min(inputs.hardware.gpus, split.cluster.total)
        return _Fit(inputs, recipe, split, size).values() if size not in (0, split.cluster.gpus) else {}
    except Unknown as unknown:
        message = "`fit` needs the recipe's node counts, and one of them is unset or comes from the shell"
        raise refuse(
            "no-fit", inputs.infra.span("fit"), message, "Set it in the recipe.", recipe.span(unknown.args[0])
        ) from None


def _reward_gpus(split: Split) -> int:
    assert split.reward
    return split.reward.gpus if split.cluster.nodes == 1 else split.reward.total


class _Fit:
    def __init__(self, inputs: Inputs, recipe: Config, split: Split, size: int) -> None:
        self.inputs, self.recipe, self.split, self.size = inputs, recipe, split, size

    def refusal(self, part: str, gpus: int, *keys: Key) -> Refusal:
        below = gpus // self.size * self.size
        choices = " or ".join(str(total) for total in (below, below + self.size) if total)
        return refuse(
            "no-fit",
            self.inputs.infra.span("fit"),
            f"no equivalent shape on {self.inputs.profile.name}: {part} has {gpus} GPUs, "
            f"which is not a whole number of {self.size}-GPU nodes",
            f"Give {part} {choices} GPUs, or choose a profile with {self.split.cluster.gpus}-GPU nodes.",
            *self.recipe.places(*keys),
        )

    def nodes(self, part: str, gpus: int, *keys: Key) -> int:
        if gpus % self.size:
            raise self.refusal(part, gpus, *keys)
        return gpus // self.size

    def whole_nodes(self, part: str, share: Share, gpus: int | None = None) -> dict[KeyPath, int]:
        nodes = self.nodes(part, share.total if gpus is None else gpus, share.nodes_key, share.gpus_key)
        return {share.nodes_key: nodes, share.gpus_key: self.size}

    def values(self) -> dict[KeyPath, int]:
        split, old_size = self.split, self.split.cluster.gpus
        values = self.whole_nodes("the run", split.cluster)
        total_nodes = values[key_path(NODES)]
        for teacher in split.teachers:
            # Teachers may share a node count and differ in GPUs, so the new count goes beside a teacher's own figure.
            section = max(teacher.nodes_key, teacher.gpus_key, key=len)[:-1]
            nodes = self.nodes("a teacher", teacher.total, teacher.nodes_key, teacher.gpus_key)
            values |= {(*section, "num_nodes"): nodes, teacher.gpus_key: self.size}
        if split.reward and total_nodes == 1:
            values |= {split.reward.nodes_key: 1, split.reward.gpus_key: _reward_gpus(split)}
        elif split.reward:
            values |= self.whole_nodes("the reward model", split.reward, _reward_gpus(split))
        if generation := split.generation:
            if split.training_gpus + split.generation_gpus <= self.size:  # they now share a node
                values |= {generation.nodes_key: 1, generation.gpus_key: split.generation_gpus}
            else:
                values |= self.whole_nodes("generation", generation, split.generation_gpus)
        if gym_nodes := known(self.recipe, GYM_NODES, 0):
            values[key_path(GYM_NODES)] = self.nodes("NeMo-Gym", gym_nodes * old_size, GYM_NODES, GPUS)
        if segment := known(self.recipe, SEGMENT, 0):
            gpus = segment * old_size
            # Where NVLink ends at the node, NeMo-RL ignores segments, so an uneven one is no obstacle.
            one_node = self.size % gpus == 0 or (gpus % self.size and not self.inputs.hardware.domain_nodes)
            values[key_path(SEGMENT)] = 1 if one_node else self.nodes("a segment", gpus, SEGMENT, GPUS)
        self.require_same_training(values)
        return values

    def require_same_training(self, values: dict[KeyPath, int]) -> None:
        """A part that leaves some of its node idle would hand those GPUs to training, and so change its batches."""
        data = self.recipe.data
        for path, value in values.items():
            data = put(data, path, value)
        split, after = self.split, split_of(self.recipe.with_data(data)).training_gpus
        if 0 < split.training_gpus != after:
            parts = filter(None, (*split.teachers, split.reward, split.generation))
            raise refuse(
                "no-fit",
                self.inputs.infra.span("fit"),
                f"no equivalent shape on {self.inputs.profile.name}: "
                f"training would go from {split.training_gpus} GPUs to {after}",
                "Give teachers, the reward model and generation all the GPUs of their nodes.",
                *self.recipe.places(GPUS, *(part.gpus_key for part in parts)),
            )
