"""Rules about what a run is asked to do: its recipe or spec, and its entrypoint."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.recipe import entrypoint, environment, folders, keys, nemo_rl, placing, shell_syntax
from tao_compile.rules.recipe.tao import counts, inputs, skill, spec, variables

_NEMO_RL = (*nemo_rl.RULES, *entrypoint.RULES, *shell_syntax.RULES, keys.value_unset)
_TAO = (*spec.RULES, *counts.RULES, *variables.RULES, *skill.RULES)
NEMO_RL_RULES: tuple[Rule, ...] = (*_NEMO_RL, *environment.RULES)
TAO_RULES: tuple[Rule, ...] = (*_TAO, *inputs.RULES)
# These hold even when the infra file is faulty.
RULES: tuple[Rule, ...] = (
    *_NEMO_RL,
    *_TAO,
    *placing.RULES,
    keys.misspelt_key,
    keys.number_replaced,
    keys.list_replaced,
)
# These compare the recipe with the finished pods.
POD_RULES: tuple[Rule, ...] = (*environment.RULES, *folders.RULES, *inputs.RULES)
