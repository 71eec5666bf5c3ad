"""Variables that TAO's launcher reads, where the user has set them."""

from collections.abc import Iterator

from tao_compile.diagnostics import Span
from tao_compile.model.action import Action
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.recipe.tao.spec import launched_network
from tao_compile.source.config import Config
from tao_compile.values import KeyPath, dig

_RENDEZVOUS = ("WORLD_SIZE", "NNODES", "NODE_RANK", "NUM_GPU_PER_NODE", "MASTER_ADDR", "MASTER_PORT")


def _written(plan: Plan, action: Action, *names: str) -> Iterator[tuple[str, str | None, Span]]:
    """Each place that sets one of these variables, with the value if it is a literal."""
    maps: list[tuple[Config, KeyPath]] = [
        *((plan.infra, key) for key in (("launch", "env"), ("launch", "secretEnv"), ("networking", "extra_env"))),
        (action.settings, ("execution", "environment")),
        *([(action.request, ("environment",))] if action.request else []),
    ]
    for config, key in maps:
        for name, value in config.get(key, {}).items():
            if name in names:
                yield name, None if type(value) is dict else str(value), config.span((*key, name), of_key=True)
    key = ("podTemplate", "spec", "containers", 0)
    if plan.infra.get((*key, "name"), "main") in ("main", "tao"):
        for index, entry in enumerate(plan.infra.get((*key, "env"), ())):
            if (name := dig(entry, "name")) in names:
                yield name, entry.get("value"), plan.infra.span((*key, "env", index, "name"))
    for index, name in enumerate(action.request.get("forward_env", ()) if action.request else ()):
        if name in names and action.request:
            yield name, None, action.request.span(("forward_env", index))


def job_id_variable(plan: Plan) -> Findings:
    """If `JOB_ID` is set, TAO's launcher logs to `/results/<JOB_ID>/`, and fails because that folder is not there.

    Source: tao-pytorch, `core/entrypoint.py`.
    """
    if not (action := plan.action) or not launched_network(action):
        return
    for _, value, at in _written(plan, action, "JOB_ID"):
        is_prepared = "mkdir" in str(action.settings.get("execution.pre_commands"))
        if value != "" and not is_prepared and not any(_written(plan, action, "TAO_MICROSERVICES_TTY_LOG")):
            message = "`JOB_ID` makes TAO's launcher log to a folder that does not exist"
            yield Finding(message, "Use another name. `TAO_JOB_ID` already holds the run's id.", (at,))


def _conflict(action: Action, name: str, value: str) -> str | None:
    count = int(value) if value.isdecimal() and len(value) < 10 else None
    if name in ("WORLD_SIZE", "NNODES") and count != action.nodes and (value or action.nodes > 1):
        return f"it must be the number of nodes, {action.nodes}, not of processes"
    if name == "NUM_GPU_PER_NODE" and count != action.gpus and action.nodes > 1:
        return f"each pod has {action.gpus} GPUs"
    if name == "NODE_RANK" and (action.nodes > 1 or count != 0):
        return "each pod must have its own rank, from 0"
    if name == "MASTER_ADDR" and action.nodes > 1 and "{job_id}" not in value:
        return "it must name the first pod, whose name holds the run's digest"
    if name == "MASTER_PORT" and action.nodes > 1 and not 1024 <= (count or 0) <= 65535:
        return "it must be from 1024 to 65535"
    return None


def rendezvous_variable(plan: Plan) -> Findings:
    """The variables by which ranks find each other are set for you, and another value breaks the rendezvous.

    TAO reads `WORLD_SIZE` as the number of nodes, not of processes. When its launcher dislikes a value, it only warns,
    and each pod trains alone. With a command of your own, which may read them otherwise, this is a warning.

    Source: tao-pytorch, `core/distributed/validator.py`.
    """
    if not (action := plan.action):
        return
    for name, value, at in _written(plan, action, *_RENDEZVOUS):
        if value is not None and "$(" not in value and (reason := _conflict(action, name, value)):
            fix = "Set `networking.masterPort` instead." if name == "MASTER_PORT" else "Remove it: it is set for you."
            yield Finding(
                f"`{name}` is set by hand, but {reason}", fix, (at,), "error" if launched_network(action) else "warning"
            )


RULES = (job_id_variable, rendezvous_variable)
