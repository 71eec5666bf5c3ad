"""What a rule reports. Its name and its page come from the rule's function."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tao_compile.diagnostics import Severity, Span
from tao_compile.plan import Plan


class Finding(NamedTuple):
    message: str
    fix: str
    places: tuple[Span, ...]  # the first is where to make the change
    severity: Severity = "error"
    cause: str = ""  # of a run's findings with one cause and one first place, only the first is reported


Findings = Iterator[Finding]
Rule = Callable[[Plan], Findings]
