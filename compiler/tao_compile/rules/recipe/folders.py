"""`attempt`, `resume` and `restarts` rely on a run's folder, which the recipe may fix or leave empty."""

from tao_compile.plan import PENDING_DIGEST, Output, Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import mount_of
from tao_compile.rules.recipe.tao.spec import TRAINS

_FIX = "Leave the path relative or unset, so that it goes in the run's own folder"


def _fixed_output(plan: Plan, folder_id: str) -> Output | None:
    """The checkpoint folder, if it is on a volume and is not below the folder with this id."""
    if not plan.outputs or not plan.trainer.groups or (plan.action and plan.action.name not in TRAINS):
        return None
    output = plan.outputs[-1]  # for TAO, `train.results_dir` comes after `results_dir`, and wins
    mount, volume = mount_of(plan.trainer.groups[0], output.path) or ({}, {})
    is_lasting = mount and "emptyDir" not in volume
    return output if is_lasting and folder_id not in f"{mount.get('subPath')}/{output.path}" else None


def attempt_resumes(plan: Plan) -> Findings:
    """A new `attempt` starts again in a new folder. In a fixed one, training resumes from the last checkpoint.

    Both frameworks do that without being asked. This is a warning, since the folder may have been emptied.

    Source: NeMo-RL, `utils/checkpoint.py`; tao-pytorch, `core/initialize_experiments.py`.
    """
    request = plan.inputs.request
    if request.attempt > 1 and not request.resume and (output := _fixed_output(plan, PENDING_DIGEST)):
        message = f"a new attempt will not start afresh: it resumes from any checkpoint in `{output.path}`"
        yield Finding(message, f"{_FIX}, or name a new folder.", (output.at,), "warning")


def resume_folder_fixed(plan: Plan) -> Findings:
    """`resume` gives a run an earlier run's folder. With a fixed folder, it carries on from whatever is there instead.

    This is a warning, since the earlier run may have used the same one.
    """
    if (resume := plan.inputs.request.resume) and (output := _fixed_output(plan, resume.value)):
        message = f"`resume` cannot choose the checkpoints: they are always read from `{output.path}`"
        places = (resume.at, output.at.saying("a fixed folder"))
        yield Finding(message, f"{_FIX}, or make sure that the earlier run wrote there.", places, "warning")


def restart_without_checkpoints(plan: Plan) -> Findings:
    """`restarts` carries on from the last checkpoint. With none being saved, each restart trains from step 0.

    This is a warning, since a short run may only want another try at starting.
    """
    if plan.entrypoint and plan.infra.get("restarts") and plan.recipe.get("checkpointing.enabled") is False:
        places = (plan.infra.span("restarts"), *plan.recipe.places("checkpointing.enabled"))
        fix = "Set `checkpointing.enabled: true`, or remove `restarts`."
        yield Finding("a restart trains from step 0, since no checkpoint is saved", fix, places, "warning")


RULES = (attempt_resumes, resume_folder_fixed, restart_without_checkpoints)
