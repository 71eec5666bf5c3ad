"""Settings that are accepted, but change nothing for this run."""

from tao_compile.model.schema import schema
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.idle_keys import idle_keys
from tao_compile.values import KeyPath, dotted, key_path, overlap


def profile_notice(plan: Plan) -> Findings:
    """A profile may warn of its own limits, as `local` does: it has no GPUs."""
    if notice := plan.inputs.hardware.config.get("notice"):
        message = f"with the profile `{plan.profile.name}`, {notice}"
        yield Finding(message, "Use your hardware's profile for a real run.", (plan.infra.span("profile"),), "warning")


def _set_for_this_run(plan: Plan, path: KeyPath) -> bool:
    return any(layer.edit and layer.find(path)[0] == len(path) for layer in plan.infra.layers)


def no_effect(plan: Plan) -> Findings:
    """A key is accepted, but changes nothing for this run, so what it was meant to do will not happen.

    The warning says why: the key is for the other workload or another scheduler, another key wins over it, or
    nrl-k8s ignores it too. A run, its probe and the dev pod share one infra file, so a key that is for one of the
    others draws the warning only if an argument, `set` or an overlay gives it.
    """
    fix = "Remove it. If other runs need it, ignore `no-effect` for this one."
    borrows = plan.inputs.request.kind != "train"
    reported: list[KeyPath] = []
    for key, reason in idle_keys(plan):
        path = key_path(key)
        if plan.infra.get(path) in (None, {}, []) or any(overlap(path, other) for other in reported):
            continue
        reported.append(path)
        if not (borrows or path[0] == "dev") or _set_for_this_run(plan, path):
            at = plan.infra.span(path, of_key=True)
            yield Finding(f"`{dotted(path)}` has no effect: {reason}", fix, (at,), "warning")
    if plan.action and (request := plan.action.request):
        known = schema("tao").document["$defs"]["request"]["properties"]
        for name in request.data:
            if name not in known:
                message = f"`{name}` has no effect: it is not a field of an action request that is read here"
                fields = f"Check its spelling. The fields are {', '.join(known)}."
                yield Finding(message, fields, (request.span((name,), of_key=True),), "warning")


RULES = (profile_notice, no_effect)
