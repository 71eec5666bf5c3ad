"""Rules that read the recipe and its entrypoint alone, and so hold even when the infra file is faulty."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.recipe import tao_spec

RULES: tuple[Rule, ...] = (*tao_spec.RULES,)
