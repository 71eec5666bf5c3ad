"""Rules about pods, their hardware and the operators that run them."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.kubernetes import pods, shape, storage

RULES: tuple[Rule, ...] = (*shape.RULES, *storage.RULES, *pods.RULES)
