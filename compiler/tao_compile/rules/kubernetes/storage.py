"""Whether what a run writes outlives it."""

from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import mount_of

_POD_LOCAL = {"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI", "image"}


def results_not_kept(plan: Plan) -> Findings:
    """Checkpoints or results on a pod's own disk vanish with the pod, although the run succeeds."""
    for output in plan.outputs:
        if output.uploaded:
            continue
        for group in plan.trainer.groups:
            mount, volume = mount_of(group, output.path) or ({}, {})
            if not mount or volume.keys() & _POD_LOCAL or mount.get("readOnly"):
                where = "a read-only mount" if mount.get("readOnly") else "the pod's own disk, which goes with the pod"
                fix = "Add `workspace: {kind: pvc, pvcName: NAME}` to the infra, and leave this path relative."
                yield Finding(f"{output.what} go to `{output.path}`, on {where}", fix, (output.at,))
                break


RULES = (results_not_kept,)
