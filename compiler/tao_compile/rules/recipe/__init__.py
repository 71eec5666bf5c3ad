"""Rules about what a run is asked to do: its recipe or spec, and its entrypoint."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.recipe import entrypoint, environment, folders, keys, nemo_rl, shell_syntax
from tao_compile.rules.recipe.tao import counts, inputs, skill, spec, variables

NEMO_RL_RULES: tuple[Rule, ...] = (*nemo_rl.RULES, *entrypoint.RULES, *shell_syntax.RULES)
TAO_RULES: tuple[Rule, ...] = (*spec.RULES, *counts.RULES, *variables.RULES, *skill.RULES)
# These hold even when the infra file is faulty.
RULES: tuple[Rule, ...] = (*NEMO_RL_RULES, *TAO_RULES, *keys.RULES)
# These compare the recipe with the finished pods.
POD_RULES: tuple[Rule, ...] = (*environment.RULES, *folders.RULES, *inputs.RULES)
