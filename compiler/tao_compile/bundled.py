"""Finds the shipped schemas, profiles and overlays."""

import os

PACKAGE = os.path.dirname(os.path.realpath(__file__))
SHIPPED = "<shipped>/"  # Stands for the install folder, which differs per machine.


def bundled(name: str) -> str:
    """Locate shipped data in a wheel, or in the checkout under an editable install."""
    packaged = os.path.join(PACKAGE, "_bundled")
    return os.path.join(packaged if os.path.isdir(packaged) else os.path.dirname(os.path.dirname(PACKAGE)), name)


def on_disk(root: str, path: str) -> str:
    """Where a path as diagnostics show it really is."""
    return bundled(path.removeprefix(SHIPPED)) if path.startswith(SHIPPED) else os.path.join(root, path)
