"""Finds counts for a fix by trying them, so that following it does not lead to the next error."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from math import isqrt

from tao_compile.model.nodes import NODES
from tao_compile.rules.recipe.nemo_rl.run import Fault, Run, Size
from tao_compile.values import Key, dotted, key_path, put

_TRIED = 12  # for each key, nearest first
_NAMED = 2


@lru_cache(maxsize=64)
def divisors(number: int) -> Sequence[int]:
    small = [divisor for divisor in range(1, min(isqrt(number), 4096) + 1) if number % divisor == 0]
    return sorted({*small, *(number // divisor for divisor in small)})


def multiples(step: int, near: int) -> Sequence[int]:
    return [step * factor for factor in range(max(1, near // step - 2), near // step + 4)]


def node_choices(run: Run) -> dict[Key, Sequence[int]]:
    """Cluster sizes that leave training a few nodes more or fewer, or a power of two."""
    split = run.split
    training = max(split.training_nodes, 1)
    counts = {*multiples(1, training), *(2**power for power in range(training.bit_length() + 2))}
    return {NODES: sorted(count + split.cluster.nodes - split.training_nodes for count in counts)}


def size_choices(sizes: Iterable[Size], gpus: int) -> dict[Key, Sequence[int]]:
    return {size.key: divisors(gpus) for size in sizes if size.value > 1}


def remedy(run: Run, fault: Fault, own: object, unmet: Callable[[Run], set[object]]) -> str:
    """`unmet` gives a run's broken demands, of which `own` is this fault's. Others may stay, but none may be added."""
    others = unmet(run) - {own}
    for allowed in (set(), others) if others else (others,):
        options = []
        for key, values in fault.choices.items():
            current = run.recipe.get(key, 0)
            nearest = sorted(set(values) - {current}, key=lambda value: (abs(value - current), value))[:_TRIED]
            working = (
                value
                for value in nearest
                if unmet(Run(run.plan, run.recipe.with_data(put(run.recipe.data, key, value)))) <= allowed
            )
            if named := sorted(islice(working, _NAMED)):
                options.append(f"`{dotted(key_path(key))}` to {' or '.join(map(str, named))}")
        if options:
            return f"Set {', or '.join(options)}."
    return fault.fix
