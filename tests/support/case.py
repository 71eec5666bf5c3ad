"""One rule's failing input, and the edit that makes it pass."""

from collections.abc import Callable
from typing import NamedTuple

MARK = "# <-"


class Case(NamedTuple):
    """`files` are written over the scratch project's; a name that starts with `+` is appended to.

    The diagnostic must be on the line that holds `# <-`, or else at `at`, a file and line.
    `fix` is (old, new), replaced in whichever of `files` holds it, or a function of the project.
    """

    rule: str
    files: dict
    fix: tuple | Callable
    recipe: str | None = "grpo.yaml"  # None checks the project
    arguments: tuple = ("--infra", "infra.yaml")
    severity: str = "error"
    says: str = ""  # part of the message or the fix
    at: tuple | None = None
    prepare: Callable | None = None  # called with the project once the files are written
    command: Callable | None = None  # gives the diagnostics, where `check` would not
