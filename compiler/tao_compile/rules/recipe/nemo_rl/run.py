"""A NeMo-RL recipe in the terms of its rules. Whatever is absent, deferred or of the wrong type raises Unknown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from tao_compile.diagnostics import Severity
from tao_compile.model.nodes import GPUS, NODES, Split, Unknown, algorithm_of, flag, split_of, text, whole
from tao_compile.plan import NOTHING, Plan
from tao_compile.source.config import Config
from tao_compile.values import Key

GENERATION = "policy.generation"
BACKEND = f"{GENERATION}.backend"
COLOCATED = f"{GENERATION}.colocated.enabled"
ON_POLICY = "loss_fn.force_on_policy_ratio"
CORRECTION = "loss_fn.use_importance_sampling_correction"
_SECOND_MODELS = {"distillation": "teacher", "ppo": "value"}
_SIZES = {
    "megatron_cfg": {
        "TP": "tensor_model_parallel_size",
        "PP": "pipeline_model_parallel_size",
        "CP": "context_parallel_size",
        "EP": "expert_model_parallel_size",
        "ETP": "expert_tensor_parallel_size",
    },
    "dtensor_cfg": {"TP": "tensor_parallel_size", "CP": "context_parallel_size", "EP": "expert_parallel_size"},
}


class Fault(NamedTuple):
    message: str
    fix: str  # with `choices`, for when none of them works
    keys: tuple[Key, ...]
    choices: Mapping[Any, Sequence[int]] = NOTHING  # by key, values to try in the fix
    severity: Severity = "error"


class Size(NamedTuple):
    """One dimension of a parallel layout."""

    name: str
    value: int
    key: str

    def __str__(self) -> str:
        return f"{self.name} {self.value}"


class Run:
    """The recipe, seen from one of its models: `policy`, distillation's `teacher` or PPO's `value`."""

    def __init__(self, plan: Plan, recipe: Config, model: str = "policy") -> None:
        self.plan, self.recipe, self.model = plan, recipe, model
        self.algorithm = algorithm_of(recipe)
        self.is_rl = self.algorithm in ("grpo", "ppo")
        self.packing, self.dynamic = f"{model}.sequence_packing.enabled", f"{model}.dynamic_batching.enabled"

    @property
    def models(self) -> tuple["Run", ...]:
        return (self, *self._second_model)

    @cached_property
    def _second_model(self) -> tuple["Run", ...]:
        name = _SECOND_MODELS.get(self.algorithm or "")
        return (Run(self.plan, self.recipe, name),) if name else ()

    def on(self, key: Key) -> bool:
        return flag(self.recipe, key)

    @cached_property
    def split(self) -> Split:
        """As written, so it may have a fault."""
        if not self.algorithm:
            raise Unknown("algorithm")
        return split_of(self.recipe)

    @cached_property
    def sound_split(self) -> Split:
        if self.split.fault:
            raise Unknown("split")
        return self.split

    @property
    def gpus(self) -> int:
        """Those that train."""
        return self.sound_split.training_gpus

    @property
    def gpus_keys(self) -> tuple[Key, ...]:
        split, shares = self.split, [self.split.reward, *self.split.teachers, self.split.generation]
        taken = (share.gpus_key if split.policy_nodes == 1 else share.nodes_key for share in shares if share)
        return (NODES, GPUS, *taken)

    @property
    def gpus_said(self) -> str:
        split = self.sound_split
        rest = f", of the cluster's {split.cluster.total}" if self.gpus != split.cluster.total else ""
        return f"{self.gpus} training GPUs ({split.training_nodes} x {split.training_gpus_per_node}{rest})"

    @cached_property
    def trainer(self) -> str:
        """The section of the one training backend that is on."""
        enabled = [name for name in _SIZES if self.on(f"{self.model}.{name}.enabled")]
        if len(enabled) != 1 or not self.algorithm:
            raise Unknown("backend")
        return enabled[0]

    @property
    def is_megatron(self) -> bool:
        return self.trainer == "megatron_cfg"

    @property
    def is_dtensor_v2(self) -> bool:
        return not self.is_megatron and self.on(self.setting("_v2"))

    def setting(self, name: str) -> str:
        return f"{self.model}.{self.trainer}.{name}"

    def size(self, name: str) -> Size:
        if not (setting := _SIZES[self.trainer].get(name)):
            return Size(name, 1, self.setting("enabled"))
        key = self.setting(setting)
        return Size(name, whole(self.recipe, key, 1), key)

    @cached_property
    def layout(self) -> tuple[Size, ...]:
        """The dimensions that share one copy of the model."""
        return tuple(self.size(name) for name in ("TP", "PP", "CP") if name in _SIZES[self.trainer])

    @cached_property
    def replicas(self) -> int:
        """The data-parallel size."""
        replicas, rest = divmod(self.gpus, product(self.layout))
        if rest:
            raise Unknown("layout")
        return replicas

    @cached_property
    def engine(self) -> str:
        """The generation backend, if it runs on this cluster."""
        generates = self.algorithm in ("grpo", "ppo", "distillation")
        if not generates or self.recipe.get(f"{GENERATION}.remote_generation_url"):
            raise Unknown(BACKEND)
        return text(self.recipe, BACKEND)

    @property
    def is_async(self) -> bool:
        return self.algorithm == "grpo" and self.on("grpo.async_grpo.enabled")


Faults = Iterator[Fault]
Check = Callable[[Run], Faults]
_latest: list[Run] = []


def run_of(plan: Plan) -> Run:
    """One view for all of a plan's rules, which run one after another."""
    run = next((run for run in _latest if run.plan is plan), None) or Run(plan, plan.recipe)
    _latest[:] = [run]
    return run


def product(sizes: Sequence[Size]) -> int:
    return prod(size.value for size in sizes)


def multiplied(sizes: Sequence[Size]) -> str:
    """Such as `TP 4 x PP 2 = 8`."""
    return " x ".join(map(str, sizes)) + (f" = {product(sizes)}" if len(sizes) > 1 else "")


def keys_of(sizes: Sequence[Size]) -> tuple[str, ...]:
    """A size of 1 is no part of a conflict."""
    return tuple(size.key for size in sizes if size.value > 1)
