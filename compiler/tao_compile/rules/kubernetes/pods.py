"""What Kubernetes requires of a Pod, but does not check in a template inside a custom resource."""

from tao_compile.plan import Plan
from tao_compile.pods import containers_of
from tao_compile.rules.finding import Finding, Findings


def image_missing(plan: Plan) -> Findings:
    """Every container needs an image."""
    if any(not container.get("image") for _, group in plan.groups() for container in containers_of(group.template)):
        yield Finding("no image is set", "Add `image:` to the infra file.", (plan.infra.span("image"),))


RULES = (image_missing,)
