"""Most of a recipe's top-level sections are the same in its siblings, overlays and sweeps, and are worked on once."""

import pickle
from collections.abc import Callable

from tao_compile.values import Json

_KEPT = 4000


def by_section(function: Callable[[Json], str]) -> Callable[[Json], str]:
    """Joins what `function` gives for each section alone."""
    known: dict[bytes, str] = {}

    def joined(data: Json) -> str:
        if len(known) > _KEPT:
            known.clear()
        texts = []
        for key, section in data.items():
            content = pickle.dumps((key, section))  # only a key: it is quick to make, and tells 1 from 1.0 and true
            if content not in known:
                known[content] = function({key: section})
            texts.append(known[content])
        return "".join(texts)

    return joined
