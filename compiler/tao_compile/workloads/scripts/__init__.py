"""The pieces of the scripts that run in pods. `name.sh` defines the shell function `name`."""

import os
from collections.abc import Sequence
from functools import cache

FILES_AT = "/etc/tao-run"  # where a pod mounts its unit's ConfigMap


@cache
def piece(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


@cache
def _pieces() -> frozenset[str]:
    return frozenset(os.listdir(os.path.dirname(__file__)))


def script(lines: Sequence[str], *, first: Sequence[str] = (), shell: str = "sh") -> str:
    """The pieces in `first`, then those that define the functions with which the lines begin, then the lines."""
    called = dict.fromkeys(f"{line.lstrip(' (').partition(' ')[0]}.sh" for line in lines)
    pieces = [*first, *(name for name in called if name in _pieces())]
    return "\n".join([f"#!/bin/{shell}\nset -e", *map(piece, pieces), *lines, ""])


def on_rank0(lines: Sequence[str]) -> list[str]:
    return ['if [ "$NODE_RANK" = 0 ]; then', *(f"  {line}" for line in lines), "fi"] if lines else []


def supervised(lines: Sequence[str], patience: int = 0) -> list[str]:
    """Lines that run these as a container's first process must. After a stop, they have `patience` seconds, if set."""
    return ["main() {", *(f"  {line}" for line in lines), "}", f'supervise {patience} main "$@"']
