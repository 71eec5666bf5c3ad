"""Kubernetes quantities, such as `500m` and `32Gi`."""

import re
from functools import lru_cache

_UNITS = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_UNITS |= {unit: 1000.0**power for power, unit in enumerate("kMGTPE", 1)}
_UNITS |= {f"{unit}i": 1024.0**power for power, unit in enumerate("KMGTPE", 1)}


@lru_cache(maxsize=1024)
def amount(quantity: str | float) -> float:
    """The number that a valid quantity stands for."""
    parts = re.fullmatch(r"(.*?)([KMGTPE]i|[numkMGTPE]|)", str(quantity))
    assert parts
    return float(parts[1]) * _UNITS[parts[2]]


def share(quantity: str | float, resource: str, part: int, whole: int) -> str:
    """`part` / `whole` of a quantity, rounded down."""
    if part >= whole:
        return str(quantity)
    value = amount(quantity) * part / whole
    if resource == "cpu":
        return str(int(value)) if value.is_integer() else f"{int(value * 1000)}m"
    if "/" in resource:  # devices
        return str(int(value))
    if page := re.fullmatch(r"hugepages-([1-9][0-9]*[KMG]i)", resource):
        value -= value % amount(page[1])
    mebibytes = int(value) >> 20
    return f"{mebibytes}Mi" if mebibytes % 1024 else f"{mebibytes >> 10}Gi"
