"""What the checks of single sections share."""

from collections.abc import Iterable, Iterator

from tao_compile.plan import Plan
from tao_compile.values import Key

Idle = Iterator[tuple[Key, str]]  # the first reason given for a key, or for a section that holds it, is the one shown


def each(keys: Iterable[Key], reason: str) -> Idle:
    return ((key, reason) for key in keys)


def in_pods(plan: Plan, key: Key) -> bool:
    """Whether a key's text is a value in some pod. One that is unset counts as being there."""
    value = plan.infra.get(key)
    return value is None or any(repr(value) in repr(group.template) for _, group in plan.groups())
