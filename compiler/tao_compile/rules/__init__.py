"""One function for each rule, one module for each subject. A rule's docstring is its reference page."""

from collections.abc import Iterable

from tao_compile.diagnostics import Diagnostic, argument, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.model.nodes import Unknown
from tao_compile.plan import Plan
from tao_compile.rules import kubernetes, no_effect, recipe
from tao_compile.rules.finding import Rule
from tao_compile.rules.project import PROJECT_RULES
from tao_compile.rules.stages import STAGE_RULES

# These hold even when part of the infra file had to be left out.
RECIPE_RULES = (*recipe.RULES, *kubernetes.credentials.RULES)
SHAPE_RULES = (kubernetes.shape.gpus_exceed_node, kubernetes.shape.recipe_exceeds_pods)
RULES: tuple[Rule, ...] = (*recipe.RULES, *recipe.POD_RULES, *kubernetes.RULES, *no_effect.RULES)


def name_of(rule: Rule) -> str:
    return rule.__name__.replace("_", "-")


def rule_names() -> set[str]:
    return {*STAGE_RULES, *PROJECT_RULES, *map(name_of, RULES)}


def require_rules(ignored: Iterable[str]) -> None:
    """A misspelt `--ignore` would otherwise do nothing."""
    for rule in ignored:
        if rule not in rule_names():
            raise refuse(
                "unknown-name", argument(f"--ignore {rule}"), f"there is no rule `{rule}`", choose(rule, rule_names())
            )


def check(plan: Plan, rules: Iterable[Rule] = RULES) -> list[Diagnostic]:
    diagnostics = []
    causes = set()
    ignored = plan.inputs.request.ignore
    for rule in rules:
        if ignored and name_of(rule) in ignored:
            continue  # so that it cannot hide another rule's finding of the same cause
        try:
            for message, fix, (at, *related), severity, cause in rule(plan):
                if not cause or (cause, at.saying("")) not in causes:
                    causes.add((cause, at.saying("")))
                    diagnostics.append(Diagnostic(name_of(rule), severity, message, fix, at, tuple(related)))
        except Unknown:
            continue  # what cannot be known cannot be wrong
    return diagnostics
