"""Resource quantities, and what a pod asks of a node."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from math import ceil

from tao_apply.pod_sets import PodSet
from tao_apply.resources import Json, dig

Amounts = Counter[str]  # in thousandths, so that sums are exact
ONE = 1000
_SCALES = {"": Decimal(1), "m": Decimal("1e-3"), "u": Decimal("1e-6"), "n": Decimal("1e-9")}
_SCALES |= {unit: Decimal(1000**power) for power, unit in enumerate("kMGTPE", 1)}
_SCALES |= {f"{unit}i": Decimal(1024**power) for power, unit in enumerate("KMGTPE", 1)}


@cache
def amount(quantity: str) -> int:
    """0 if it is malformed, which the server's dry run reports."""
    match = re.fullmatch(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)(\w*)", quantity)
    return ceil(Decimal(match[1]) * _SCALES.get(match[2], 0) * ONE) if match else 0


def amounts(quantities: Mapping[str, object]) -> Amounts:
    return Counter({name: amount(str(value)) for name, value in quantities.items()})


def shown(resource: str, value: int) -> str:
    in_bytes = any(word in resource for word in ("memory", "storage", "hugepages"))
    return f"{value / ONE / 2**30:.1f}Gi {resource}" if in_bytes else f"{value / ONE:g} {resource}"


def asked(spec: Json, field: str = "requests") -> Amounts:
    """As the scheduler counts: a limit stands in for a missing request, and plain init containers take turns."""

    def of(container: Json) -> Amounts:
        return amounts(dig(container, "resources.limits", {}) | dig(container, f"resources.{field}", {}))

    running: Amounts = Counter()
    starting: Amounts = Counter()
    for container in spec.get("initContainers") or ():
        if container.get("restartPolicy") == "Always":
            running += of(container)
        else:
            starting |= running + of(container)
    for container in spec.get("containers") or ():
        running += of(container)
    return (running | starting) + amounts(spec.get("overhead") or {}) + Counter(pods=ONE)


def total(sets: Iterable[PodSet], field: str = "requests") -> Amounts:
    summed: Amounts = Counter()
    for pods in sets:
        summed.update({name: value * pods.size for name, value in asked(pods.spec, field).items()})
    return summed


def gpus_in(needs: Amounts) -> int:
    return sum(value for name, value in needs.items() if name.endswith("/gpu")) // ONE
