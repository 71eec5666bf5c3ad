"""`matrix`: one run for each combination, under a name that depends on that combination alone."""

import json
import math
import re
from collections.abc import Iterable
from itertools import chain, product
from typing import Any, NamedTuple

from tao_compile import limits
from tao_compile.diagnostics import refuse
from tao_compile.names import LABEL, short_hash, slug
from tao_compile.rules.kubernetes.secrets import INLINE_CREDENTIAL, is_credential, secrets_in
from tao_compile.source.config import Config
from tao_compile.values import KeyPath, key_path

_PLAIN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_DIGEST = 6


class Choice(NamedTuple):
    key: str
    value: Any
    text: str  # as written
    path: KeyPath  # within tao.yaml


def _word(choice: Choice) -> str:
    text = choice.text.replace(".", "p") if isinstance(choice.value, float) else choice.text
    return f"m{text[1:]}" if text.startswith("-") and isinstance(choice.value, int | float) else text


def _initials(leaf: str) -> str:
    return "".join(word[0] for word in leaf.split("-")) if "-" in leaf else leaf


def _name(run: str, point: tuple[Choice, ...]) -> str:
    leaves = [slug(str(key_path(choice.key.lstrip("+"))[-1])) for choice in point]
    words = [_word(choice) for choice in point]
    values = [slug(word.rstrip("/").rpartition("/")[2]) for word in words]

    def joined(keys: Iterable[str]) -> str:
        return "-".join([run, *filter(None, chain.from_iterable(zip(keys, values, strict=True)))])

    name = joined(leaves)
    if len(name) <= LABEL and all(map(_PLAIN.fullmatch, words)):
        return name
    # The name no longer spells out the values, so a digest tells the points apart.
    digest = short_hash(json.dumps([run, *([choice.key, choice.text] for choice in point)]), _DIGEST)
    room = LABEL - _DIGEST - 1
    name = name if len(name) <= room else joined(map(_initials, leaves))
    return f"{name[:room].rstrip('-_.')}-{digest}"


def _require_no_credential(project: Config, axis: list[Choice]) -> None:
    """A point's values are in its name, which every diagnostic shows."""
    for choice in axis:
        name = choice.key.rpartition(".")[2]
        is_secret = type(choice.value) is str and is_credential(name, choice.text)
        if is_secret or secrets_in(choice.text):
            at = project.span(choice.path)._replace(text="")
            fix = "Keep each in a Secret, and sweep that Secret's name under `infra.launch.secretEnv`."
            raise refuse(INLINE_CREDENTIAL, at, f"`{name}` is swept over credentials, written in plain text", fix)


def points(project: Config, run: str) -> list[tuple[str, tuple[Choice, ...]]]:
    path = ("runs", run, "matrix")
    if not (matrix := project.get(path)):
        return [(run, ())]
    if (size := math.prod(map(len, matrix.values()))) > limits.MATRIX_POINTS:
        message = f"the matrix has {size:,} points, past the limit of {limits.MATRIX_POINTS:,}"
        raise refuse("input-limit", project.span(path), message, "Sweep fewer values.")
    axes = []
    for key in sorted(matrix, key=str):
        if not re.fullmatch(r"\+{0,2}[^\s=+~.\[\]][^\s=]*", str(key)):
            raise refuse("invalid-value", project.span((*path, key)), "this is not a key", "Write it like `policy.lr`.")
        axes.append([_choice(project, (*path, key, index), value) for index, value in enumerate(matrix[key])])
        if INLINE_CREDENTIAL not in (*project.get("ignore", ()), *project.get(("runs", run, "ignore"), ())):
            _require_no_credential(project, axes[-1])
    return [(_name(run, point), point) for point in product(*axes)]


def _choice(project: Config, path: KeyPath, value: Any) -> Choice:
    text = json.dumps(value) if isinstance(value, dict | list) else project.as_written(path)
    return Choice(str(path[-2]), value, text, path)
