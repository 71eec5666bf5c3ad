"""The pieces of the scripts that run in pods."""

import os
from functools import cache

FILES_AT = "/etc/tao-run"  # where a pod mounts its unit's ConfigMap


@cache
def piece(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


def script(pieces: list[str], lines: list[str], shell: str = "sh") -> str:
    """Function definitions, then the lines that use them."""
    return "\n".join([f"#!/bin/{shell}\nset -e", *map(piece, pieces), *lines, ""])
