"""The variables that reach a NeMo-RL driver."""

import re

from tao_compile.plan import Entrypoint, Plan, PodGroup
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import pod_span


def _after_script(entrypoint: Entrypoint, name: str, is_set: bool) -> bool:
    """Whether the variable has a value when the script starts the driver, given whether it had one before."""
    script, prefix = entrypoint.script, f"{name}="
    if not script or name not in script.text:
        return is_set
    if re.search(rf"(?m)^unset (\w+ )*{name}\b(?![\s\S]*{name})", script.text):
        return False
    for command in script.commands:
        words = [word.value for word in command.words]
        # `export NAME` and `set -a` export what is assigned elsewhere.
        exports_all = words[:1] == ["set"] and any(re.fullmatch(r"-\w*a\w*|allexport", word) for word in words)
        if exports_all or (words[:1] == ["export"] and name in words):
            return True
        is_driver = command is entrypoint.command
        if is_driver or not entrypoint.command or words[:1] == ["export"] or words[:2] == ["declare", "-x"]:
            for word in (*command.assignments, *command.words):  # words too, for `env NAME=1 python`
                if word.value.startswith(prefix):
                    is_set = word.value != prefix or (is_set and command.conditional)
        if is_driver and not command.conditional:
            break
    return is_set


def driver_has(plan: Plan, name: str) -> bool:
    """Whether a variable may have a value, other than the empty one, in the driver."""
    values = [
        bool(entry.get("value") or entry.get("valueFrom"))
        for group in plan.trainer.groups[:1]
        for entry in group.main.get("env", ())
        if entry["name"] == name
    ]
    # On a long-lived cluster, the submission sets these and the pod does not.
    for section in ("networking.extra_env", "launch.secretEnv", "launch.env"):
        if name in (variables := plan.infra.get(section, {})):
            values.append(variables[name] != "")
    is_set = bool(values and values[-1])
    return _after_script(plan.entrypoint, name, is_set) if plan.entrypoint else is_set


def _literals(group: PodGroup) -> dict[str, tuple[int, str]]:
    entries = enumerate(group.main.get("env", ()))
    return {entry["name"]: (index, entry["value"]) for index, entry in entries if "value" in entry}


def head_variable_wins(plan: Plan) -> Findings:
    """The driver passes its whole environment to every actor, so the head's value of a variable replaces a worker's.

    A worker's own `NCCL_SOCKET_IFNAME`, for one, then has no effect on training.

    Source: NeMo-RL, `distributed/virtual_cluster.py`.
    """
    if not plan.entrypoint or not plan.trainer.workers:
        return
    head = plan.trainer.groups[0]
    of_head, seen = _literals(head), set()
    for group in plan.trainer.workers:
        for name, (index, value) in _literals(group).items():
            # Ray reads its own settings when a node starts, and the container runtime reads NVIDIA's.
            if name in of_head and of_head[name][1] != value and not name.startswith(("RAY_", "NVIDIA_")):
                if name not in seen:
                    places = (
                        pod_span(plan, group, ("spec", "containers", 0, "env", index, "name")).saying("a worker's"),
                        pod_span(plan, head, ("spec", "containers", 0, "env", of_head[name][0], "name")).saying(
                            "the head's"
                        ),
                    )
                    message = f"`{name}` differs between the head and a worker, and every actor gets the head's"
                    yield Finding(message, "Remove it from the head, or give both one value.", places, "warning")
                seen.add(name)


RULES = (head_variable_wins,)
