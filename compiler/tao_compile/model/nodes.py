"""How NeMo-RL divides a recipe's nodes between training, generation, teachers and the reward model."""

from typing import Any, Literal, NamedTuple

from tao_compile.source.config import Config
from tao_compile.values import MISSING, Deferred, Key, KeyPath, dig, key_path

ALGORITHMS = ("grpo", "ppo", "distillation", "dpo", "sft", "rm")
NODES, GPUS, SEGMENT = "cluster.num_nodes", "cluster.gpus_per_node", "cluster.segment_size"
GYM_NODES = "env.nemo_gym.num_gpu_nodes"
GENERATION = "policy.generation.colocated.resources"
REWARD = "env.reward_model.resources"
TEACHERS = ("on_policy_distillation", "non_colocated_teachers")
_REQUIRED: Any = object()


class Unknown(Exception):
    """A value is absent, or only known in the pod. Whatever needs it cannot be decided."""


def known(recipe: Config, key: Key, default: Any = _REQUIRED) -> Any:
    """A value that can be relied on. `default` stands in for one that is absent or null."""
    value: Any = recipe.data
    for part in key_path(key):
        if type(value) is Deferred:
            break
        value = value.get(part) if type(value) is dict else dig(value, (part,))
    if type(value) is Deferred or value == MISSING or (value is None and default is _REQUIRED):
        raise Unknown(key)
    return default if value is None else value


def number(recipe: Config, key: Key, default: Any = _REQUIRED) -> float:
    value = known(recipe, key, default)
    if type(value) not in (int, float) or not abs(value) < 2**63:  # NaN fails this too
        raise Unknown(key)
    return value  # type: ignore[no-any-return]


def whole(recipe: Config, key: Key, default: Any = _REQUIRED, least: int = 1) -> int:
    """A count. `${div:4,2}` gives 2.0, which counts as 2."""
    value = number(recipe, key, default)
    if value < least or value != int(value):
        raise Unknown(key)
    return int(value)


def flag(recipe: Config, key: Key, default: bool = False) -> bool:
    value = known(recipe, key, default)
    if type(value) not in (bool, int):
        raise Unknown(key)
    return bool(value)


def text(recipe: Config, key: Key, default: Any = _REQUIRED) -> str:
    value = known(recipe, key, default)
    if type(value) is not str:
        raise Unknown(key)
    return value


def algorithm_of(recipe: Config) -> str | None:
    name = next((name for name in ALGORITHMS if recipe.data.get(name) is not None), None)
    return "cross-tokenizer" if name == "distillation" and recipe.data.get("teachers") else name


class Share(NamedTuple):
    """Nodes that one part of a run takes, and the keys that say so."""

    nodes: int
    gpus: int  # in each node
    nodes_key: KeyPath
    gpus_key: KeyPath

    @property
    def total(self) -> int:
        return self.nodes * self.gpus


def _share(recipe: Config, section: str, default: Any = _REQUIRED) -> Share:
    nodes, gpus = key_path(f"{section}.num_nodes"), key_path(f"{section}.gpus_per_node")
    return Share(whole(recipe, nodes, default, 0), whole(recipe, gpus, default, 0), nodes, gpus)


class Split(NamedTuple):
    """The figures as written: a recipe that breaks a rule may leave training no GPUs, or fewer than none."""

    algorithm: str | None
    cluster: Share
    reward: Share | None
    teachers: tuple[Share, ...]
    generates: bool  # on this cluster
    generation: Share | None  # when it is not colocated; null counts are 0

    @property
    def policy_nodes(self) -> int:
        reward_nodes = self.reward.nodes if self.reward and self.cluster.nodes > 1 else 0
        return self.cluster.nodes - reward_nodes - sum(teacher.nodes for teacher in self.teachers)

    @property
    def training_nodes(self) -> int:
        return self.policy_nodes - (self.generation.nodes if self.generation and self.policy_nodes > 1 else 0)

    @property
    def training_gpus_per_node(self) -> int:
        reward_gpus = self.reward.gpus if self.reward and self.cluster.nodes == 1 else 0
        generation_gpus = self.generation.gpus if self.generation and self.policy_nodes == 1 else 0
        return self.cluster.gpus - reward_gpus - generation_gpus

    @property
    def training_gpus(self) -> int:
        return self.training_nodes * self.training_gpus_per_node

    @property
    def generation_gpus_per_node(self) -> int:
        return self.generation.gpus if self.generation else self.training_gpus_per_node

    @property
    def generation_gpus(self) -> int:
        if not self.generation:
            return self.training_gpus
        return self.generation.gpus if self.policy_nodes == 1 else self.generation.total

    @property
    def fault(self) -> Literal["policy-nodes", "reward-gpus", "shared-node", "generation-nodes"] | None:
        """The first step of the division that NeMo-RL refuses. The figures of later steps mean nothing then."""
        if self.policy_nodes < 1:
            return "policy-nodes"
        if self.reward and self.cluster.nodes == 1 and self.reward.gpus >= self.cluster.gpus:
            return "reward-gpus"
        if not (generation := self.generation):
            return None
        if self.policy_nodes == 1:
            is_sound = generation.gpus > 0 and generation.nodes <= 1 and self.training_gpus_per_node > 0
            return None if is_sound else "shared-node"
        is_sound = 0 < generation.nodes < self.policy_nodes and generation.gpus == self.cluster.gpus
        return None if is_sound else "generation-nodes"


def _uses_reward_model(recipe: Config) -> bool:
    for name in ("train", "validation", "default"):
        section = recipe.get(("data", name))
        if any(dig(one, "env_name") == "reward_model" for one in (section if type(section) is list else [section])):
            return True
    return False


def _teachers(recipe: Config) -> tuple[Share, ...]:
    if not (known(recipe, (TEACHERS[0], "enabled"), False) and known(recipe, (*TEACHERS, "enabled"), False)):
        return ()
    deduplicate = known(recipe, (TEACHERS[0], "deduplicate_shared_teacher_checkpoints"), True)
    shares: dict[object, Share] = {}
    for agent, model in known(recipe, (TEACHERS[0], "teacher_model_by_agent_name"), {}).items():
        own, shared = (*TEACHERS, "teacher_overrides", agent), (*TEACHERS, "default_teacher_cfg")
        nodes, gpus = (
            (*own, key) if recipe.get((*own, key)) is not None else (*shared, key)
            for key in ("num_nodes", "gpus_per_node")
        )
        share = Share(whole(recipe, nodes, 1, 0), whole(recipe, gpus, 8, 0), nodes, gpus)
        shares.setdefault(repr(model) if deduplicate else agent, share)
    return tuple(shares.values())


def split_of(recipe: Config) -> Split:
    """Raises Unknown if a figure is missing or comes from the shell."""
    algorithm = algorithm_of(recipe)
    generates = (
        algorithm in ("grpo", "ppo", "distillation")
        and recipe.get("policy.generation") is not None
        and not recipe.get("policy.generation.remote_generation_url")
    )
    apart = generates and not known(recipe, "policy.generation.colocated.enabled", True)
    return Split(
        algorithm=algorithm,
        cluster=_share(recipe, "cluster"),
        reward=_share(recipe, REWARD) if algorithm in ("grpo", "ppo") and _uses_reward_model(recipe) else None,
        teachers=_teachers(recipe) if algorithm == "grpo" else (),
        generates=generates,
        generation=_share(recipe, GENERATION, 0) if apart else None,
    )
