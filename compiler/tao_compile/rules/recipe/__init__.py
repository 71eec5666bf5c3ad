"""Rules about what a run is asked to do: its recipe or spec, and its entrypoint."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.recipe import nemo_rl, tao_spec

# These hold even when the infra file is faulty.
RULES: tuple[Rule, ...] = (*nemo_rl.RULES, *tao_spec.RULES)
# These compare the recipe with the finished pods.
POD_RULES: tuple[Rule, ...] = ()
