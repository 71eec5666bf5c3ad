"""What NeMo-RL asserts about a recipe only once the pods have their GPUs.

Each check reads a `Run` and yields `Fault`s. Here they become rules, with places and a fix that has been tried.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import wraps

from tao_compile.model.nodes import Unknown
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings, Rule
from tao_compile.rules.recipe.nemo_rl import algorithms, backends, batches, engines, parallelism, split
from tao_compile.rules.recipe.nemo_rl.remedies import remedy
from tao_compile.rules.recipe.nemo_rl.run import Check, Fault, Run, run_of
from tao_compile.source.config import Config
from tao_compile.values import Key, KeyPath, key_path

_FOR_EACH_MODEL = (*parallelism.CHECKS, *backends.CHECKS)
# A count that a fix names must satisfy all of these.
_ARITHMETIC = (*split.CHECKS, *parallelism.CHECKS, *batches.CHECKS, *engines.ARITHMETIC)


def _faults(check: Check, run: Run) -> list[Fault]:
    found: list[Fault] = []
    for model in run.models if check in _FOR_EACH_MODEL else (run,):
        with suppress(Unknown):
            found += check(model)
    return found


def _unmet(run: Run) -> set[object]:
    faults = ((check, fault) for check in _ARITHMETIC for fault in _faults(check, run))
    return {(check, fault.keys[0]) for check, fault in faults}


def _with_sources(recipe: Config, keys: Iterable[Key]) -> list[KeyPath]:
    """These keys, and those that they interpolate: the value that was set last is often one of those."""
    paths = list(map(key_path, keys))
    for path in paths:  # grows as it is read
        for _, written in recipe.history(path)[-1:]:
            for dots, name in re.findall(r"\$\{(\.*)([\w.]+)\}", written) if type(written) is str else ():
                if (source := (*(path[: -len(dots)] if dots else ()), *key_path(name))) not in paths:
                    paths.append(source)
    return paths


def _as_rule(check: Check) -> Rule:
    @wraps(check)
    def rule(plan: Plan) -> Findings:
        if not plan.entrypoint:
            return
        run = run_of(plan)
        for fault in _faults(check, run):
            message, severity = fault.message, fault.severity
            if plan.entrypoint.opaque:
                message, severity = f"{message}, unless the entrypoint's other arguments change that", "warning"
            fix = remedy(run, fault, (check, fault.keys[0]), _unmet) if fault.choices else fault.fix
            yield Finding(
                message,
                fix,
                run.recipe.places(*_with_sources(run.recipe, fault.keys)),
                severity,
                "count" if fault.choices else "",
            )

    return rule


RULES = tuple(map(_as_rule, (*_ARITHMETIC, *backends.CHECKS, *engines.CHECKS, *algorithms.CHECKS)))
