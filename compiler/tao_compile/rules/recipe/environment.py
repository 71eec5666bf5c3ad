"""The variables that reach a NeMo-RL driver."""

from tao_compile.plan import Entrypoint, Plan


def _after_script(entrypoint: Entrypoint, name: str, is_set: bool) -> bool:
    """Whether the variable has a value when the script starts the driver, given whether it had one before."""
    script, prefix = entrypoint.script, f"{name}="
    if not script or name not in script.text:
        return is_set
    for command in script.commands:
        words = [word.value for word in command.words]
        # `export NAME` and `set -a` export what is assigned elsewhere.
        if (words[:1] == ["export"] and name in words) or (words[:1] == ["set"] and {"-a", "allexport"} & {*words}):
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
