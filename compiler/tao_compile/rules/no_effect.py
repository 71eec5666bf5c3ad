"""Settings that are accepted, but change nothing for this run."""

from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings


def profile_notice(plan: Plan) -> Findings:
    """A profile may warn of its own limits, as `local` does: it has no GPUs."""
    if notice := plan.inputs.hardware.config.get("notice"):
        message = f"with the profile `{plan.profile.name}`, {notice}"
        yield Finding(message, "Use your hardware's profile for a real run.", (plan.infra.span("profile"),), "warning")


RULES = (profile_notice,)
