"""Every rule's reference page, for `explain` and docs/rules.md."""

from collections.abc import Iterable
from inspect import cleandoc

from tao_compile.rules import RULES, kubernetes, name_of, recipe
from tao_compile.rules.finding import Rule
from tao_compile.rules.project import PROJECT_RULES
from tao_compile.rules.stages import FILE_RULES, PLANNING_RULES


def _docstrings(rules: Iterable[Rule]) -> dict[str, str]:
    return {name_of(rule): rule.__doc__ or "" for rule in rules}


def chapters() -> dict[str, dict[str, str]]:
    """Pages by subject, and within one by name."""
    subjects = (recipe.NEMO_RL_RULES, recipe.TAO_RULES, kubernetes.RULES)
    nemo_rl, tao, cluster = map(_docstrings, subjects)
    others = _docstrings(rule for rule in RULES if not any(rule in subject for subject in subjects))
    texts = {
        "Files and overrides": FILE_RULES,
        "Planning a run": PLANNING_RULES,
        "NeMo-RL": nemo_rl,
        "TAO": tao,
        "Any run": others,
        "Kubernetes and hardware": cluster,
        "Projects": PROJECT_RULES,
    }
    return {title: {name: cleandoc(text[name]) for name in sorted(text)} for title, text in texts.items()}


def pages() -> dict[str, str]:
    return {name: page for chapter in chapters().values() for name, page in chapter.items()}
