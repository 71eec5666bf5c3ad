"""The forms that Kubernetes requires of single values, and a walk that holds data against a table of them."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from tao_compile.diagnostics.hints import choose
from tao_compile.rules.kubernetes.faults import Fault, Faults
from tao_compile.values import Json, KeyPath


class Form(NamedTuple):
    holds: Callable[[Any], object]
    expected: str
    fix: Callable[[Any], str] = lambda _: "Correct the value."


# By field: a Form, or the Shape of what is inside. Lists are looked into. Under WHOLE, checks across fields.
Shape = dict[str, Any]
WHOLE = "*"
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?"


def _tidied(allowed: str, limit: int) -> Callable[[Any], str]:
    def fix(text: str) -> str:
        text = text if "A" in allowed else text.lower()
        name = re.sub(f"[^{allowed}]+", "-", text)[:limit].strip("-_.")
        return f"Write it like `{name if name and len(text) < 100 else 'my-name'}`."

    return fix


def matching(pattern: str, limit: int, expected: str, allowed: str = "") -> Form:
    @lru_cache(maxsize=2048)
    def holds(text: str) -> bool:
        return len(text) <= limit and re.fullmatch(pattern, text) is not None

    return Form(holds, expected, _tidied(allowed, limit)) if allowed else Form(holds, expected)


def one_of(*choices: str, default: bool = True) -> Form:
    """Where the server has a `default`, empty text asks for it."""
    allowed = {*choices, *([""] if default else [])}
    return Form(allowed.__contains__, f"one of {', '.join(choices)}", lambda value: choose(value, choices))


def between(low: int, high: int = 2**31 - 1) -> Form:
    expected = f"at least {low}" if high == 2**31 - 1 else f"from {low} to {high}"
    return Form(lambda number: low <= number <= high, expected, lambda _: f"Write a number that is {expected}.")


def optional(form: Form) -> Form:
    return form._replace(holds=lambda value: not value or form.holds(value))


def _is_address(text: str) -> bool:
    from ipaddress import ip_address

    try:
        return "%" not in text and bool(ip_address(text))
    except ValueError:
        return False


def _is_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name and LABEL_VALUE.holds(name) and (not slash or SUBDOMAIN.holds(prefix)))


DNS_LABEL = matching(_LABEL, 63, "at most 63 lower-case letters, digits and inner `-`", "a-z0-9")
SUBDOMAIN = matching(rf"{_LABEL}(\.{_LABEL})*", 253, "lower-case letters, digits and inner `-` and `.`", "a-z0-9")
LABEL_VALUE = matching(f"({_WORD})?", 63, "at most 63 letters, digits and inner `-`, `_` and `.`", "A-Za-z0-9_.")
LABEL_KEY = Form(
    lru_cache(maxsize=2048)(_is_key),
    f"{LABEL_VALUE.expected}, after an optional DNS name and `/`",
    lambda _: "Write it like `team` or `example.com/team`.",
)
DATA_KEY = matching(r"(?!\.$|\.\.)[-._a-zA-Z0-9]+", 253, "letters, digits, `-`, `_` and `.`", "A-Za-z0-9_.")
PORT_NAME = matching(
    "(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*", 15, "at most 15 lower-case letters, digits and inner `-`", "a-z0-9"
)
PORT = between(1, 65535)
ADDRESS = Form(_is_address, "an IP address")
GIVEN = Form(bool, "given a value", lambda _: "Give it a value, or remove it.")
NO_BACKSTEP = Form(lambda path: ".." not in path.split("/"), "a path without `..`")
RELATIVE = Form(
    lambda path: not path.startswith("/") and ".." not in path.split("/"),
    "a relative path without `..`",
    lambda path: "Remove the leading `/`." if path.startswith("/") else "Write the path from the volume's root.",
)


def check_form(form: Form, value: Any, path: KeyPath, what: str = "", *, of_key: bool = False) -> Faults:
    if not form.holds(value):
        what = what or f"`{next(part for part in reversed(path) if type(part) is str)}`"
        yield Fault(path, f"{what} must be {form.expected}", form.fix(value), of_key=of_key)


def check_labels(labels: Json, path: KeyPath) -> Faults:
    for key, value in labels.items():
        if not (LABEL_KEY.holds(key) and LABEL_VALUE.holds(value)):
            yield from check_form(LABEL_KEY, key, (*path, key), "a label's key", of_key=True)
            yield from check_form(LABEL_VALUE, value, (*path, key), "a label's value")


def _walk(data: Json, shape: Shape, path: KeyPath, found: list[Fault]) -> None:
    for key, value in data.items():
        if (inner := shape.get(key)) is None or key == WHOLE:
            continue
        for index, item in enumerate(value) if type(value) is list else ((None, value),):
            if isinstance(inner, dict):
                _walk(item, inner, (*path, key) if index is None else (*path, key, index), found)
            elif not inner.holds(item):
                found += check_form(inner, item, (*path, key) if index is None else (*path, key, index))
    for check in shape.get(WHOLE, ()):
        found += check(data, path)


def faults_in(data: Json, shape: Shape) -> list[Fault]:
    """`data` has passed its schema, so its types are right."""
    found: list[Fault] = []
    _walk(data, shape, (), found)
    return found


Check = Callable[[Json, KeyPath], Faults]


def needs(*fields: str) -> Check:
    def check(data: Json, path: KeyPath) -> Faults:
        for field in fields:
            if not data.get(field):
                yield Fault((*path, field), f"`{field}` needs a value here", f"Set `{field}`.")

    return check


def single(what: str, *fields: str, required: bool = True) -> Check:
    """One of `fields`, or else of all the fields that there are but `name`."""

    def check(data: Json, path: KeyPath) -> Faults:
        given = [key for key in data if (key in fields if fields else key != "name") and data[key] != ""]
        if len(given) > 1:
            message = f"{what} has both `{given[0]}` and `{given[1]}`"
            yield Fault((*path, given[1]), message, "Keep one of them.", ((*path, given[0]),), of_key=True)
        elif required and not given:
            yield Fault(path, f"{what} is empty", f"Add one of: {', '.join(fields)}." if fields else "Complete it.")

    return check


def forbids(field: str, when: Callable[[Json], object], reason: str) -> Check:
    def check(data: Json, path: KeyPath) -> Faults:
        if field in data and when(data):
            yield Fault((*path, field), f"`{field}` {reason}", "Remove it, or change what it conflicts with.")

    return check


def never(field: str, reason: str) -> Check:
    def check(data: Json, path: KeyPath) -> Faults:
        if data.get(field) not in (None, "", [], {}):
            yield Fault((*path, field), f"`{field}` {reason}", "Remove it.", of_key=True)

    return check
