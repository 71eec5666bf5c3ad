"""Evaluates one interpolated string with OmegaConf's grammar and NeMo-RL's resolvers."""

import operator
import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tao_compile import limits
from tao_compile.diagnostics import Span
from tao_compile.diagnostics.hints import choose

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "mul": operator.mul,
    "div": operator.truediv,
    "max": max,
}
_POD_RESOLVERS = {"oc.env", "oc.select", "oc.decode", "oc.create", "oc.deprecated", "oc.dict.keys", "oc.dict.values"}
_SHELL_EXPANSION = re.compile(r"(?<!\\)\$\{[#!]?[A-Z_][A-Z0-9_]*[^}\n]*\}?")
_STEPS_KEPT = 50_000
_LARGEST_BITS = 1024

# Walking a parse tree is slow, and runs share most strings. So each evaluation is remembered as steps:
# (text, user, the values looked up so far) -> (True, the result) or (False, the next key to look up).
_steps: dict[tuple[Any, ...], tuple[bool, Any]] = {}


class InPod(Exception):
    """The value can only be known in the pod."""

    def __init__(self, resolver: str | None = None) -> None:
        self.resolver = resolver


class Unresolvable(Exception):
    def __init__(
        self, message: str, fix: str, *, needle: str = "", rule: str = "interpolation", at: Span | None = None
    ) -> None:
        self.message, self.fix, self.needle, self.rule, self.at = message, fix, needle, rule, at


def evaluate(text: str, lookup: Callable[[str], Any], user: str | None) -> Any:
    state: tuple[Any, ...] = (text, user)
    while step := _steps.get(state):
        if step[0]:
            return step[1]
        value = lookup(step[1])
        if isinstance(value, dict | list):
            break
        state = (*state, repr(value))
    if len(_steps) > _STEPS_KEPT:
        _steps.clear()
    return _visit(text, lookup, user)


def _visit(text: str, lookup: Callable[[str], Any], user: str | None) -> Any:
    from omegaconf.errors import OmegaConfBaseException
    from omegaconf.grammar_visitor import GrammarVisitor

    state: tuple[Any, ...] | None = (text, user)
    length = 0

    def node(key: str, _memo: object) -> Any:
        nonlocal state, length
        if state:
            _steps[state] = (False, key)
        value = lookup(key)
        state = (*state, repr(value)) if state and not isinstance(value, dict | list) else None
        length += len(value) if isinstance(value, str) else 0
        if length > limits.TEXT_LENGTH:
            raise _too_large()
        return value

    def resolver(name: str, args: tuple[Any, ...], args_str: tuple[str, ...]) -> Any:
        return _call(name, args, user, text)

    try:
        with warnings.catch_warnings(action="ignore"):
            result = GrammarVisitor(node, resolver, None).visit(_tree(text))
    except (OmegaConfBaseException, RecursionError):
        raise _malformed(text) from None
    if state:
        _steps[state] = (True, result)
    return result


@lru_cache(maxsize=2048)
def _tree(text: str) -> Any:
    from omegaconf.grammar_parser import parse

    return parse(text)


def _malformed(text: str) -> Unresolvable:
    if shell := _SHELL_EXPANSION.search(text):
        message = f"`{shell[0]}` is shell syntax, but here `${{` starts an interpolation"
        return Unresolvable(message, f"Escape it: `\\{shell[0]}`.", needle=shell[0], rule="unescaped-variable")
    return Unresolvable("this interpolation is malformed", "Write `${a.b}`. For a literal `${`, write `\\${`.")


def _too_large() -> Unresolvable:
    message = f"the interpolated value is past the limit of {limits.TEXT_LENGTH:,} characters or {_LARGEST_BITS} bits"
    return Unresolvable(message, "Use a smaller value.", rule="input-limit")


def _call(name: str, args: tuple[Any, ...], user: str | None, text: str) -> Any:
    if name in _POD_RESOLVERS:
        raise InPod(name)
    if name == "user":
        if user is None:
            fix = "Pass `--user NAME`, or set `user:` in tao.yaml."
            raise Unresolvable("`${user:}` has no value", fix, needle="${user:}", rule="user-missing")
        return user
    if name not in _ARITHMETIC:
        if name.isupper():
            raise _malformed(text)
        fix = choose(name, [*_ARITHMETIC, "user", "oc.env"]) + " For a literal `${`, write `\\${`."
        raise Unresolvable(f"there is no resolver `{name}`", fix, needle=f"${{{name}:")
    sizes = [len(arg) if isinstance(arg, str | list) else arg for arg in args]
    try:
        if name == "mul" and sizes != list(args) and sizes[0] * sizes[1] > limits.TEXT_LENGTH:
            raise _too_large()
        if len(args) != 2:
            raise TypeError(f"it takes two arguments, not {len(args)}")
        result = _ARITHMETIC[name](*args)
    except (TypeError, IndexError, ArithmeticError) as problem:
        raise Unresolvable(f"`{name}` failed: {problem}", f"Give it two numbers: `${{{name}:4,2}}`.") from None
    if isinstance(result, int) and result.bit_length() > _LARGEST_BITS:
        raise _too_large()
    return result
