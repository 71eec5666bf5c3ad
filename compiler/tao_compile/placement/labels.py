"""Labels each unit and its pods: the user's, and those by which tao-apply finds a run."""

from tao_compile import marks
from tao_compile.model.texts import texts
from tao_compile.names import run_label
from tao_compile.plan import Plan, Unit
from tao_compile.pods import patch


def identity(plan: Plan, unit: Unit) -> dict[str, str]:
    """What is long-lived does not name the run: it must stay the same from one run to the next."""
    labels = {marks.MANAGED_BY: "tao-compile", marks.ROLE: run_label(unit.role)}
    if plan.inputs.request.user:
        labels[marks.OWNER] = run_label(plan.inputs.request.user)
    return labels | (
        {marks.LONG_LIVED: "true"} if unit.long_lived else {marks.RUN: run_label(plan.name), marks.ID: plan.id}
    )


def labelled(plan: Plan, unit: Unit) -> Unit:
    def users(field: str) -> dict[str, str]:
        return texts(plan.infra, field) | (texts(plan.infra, (*unit.origin, field)) if unit.origin else {})

    labels = {**users("labels"), **unit.labels, **identity(plan, unit)}
    unit = unit.patched(patch(metadata={"labels": labels}), keep=True)
    return unit._replace(labels=labels, annotations={**users("annotations"), **unit.annotations})
