"""What must hold for a run to start from Git alone, and to free its GPUs when it ends."""

from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.kuberay import cluster_span, ray_units
from tao_compile.values import KeyPath


def side_cluster_keeps_gpus(plan: Plan) -> Findings:
    """Generation and Gym clusters, and Deployments, are long-lived: their GPUs stay taken after training ends.

    That saves their start-up between runs. If nothing else will use them, tear them down.
    """
    for unit in plan.units[:-1] if plan.main.kind != "RayCluster" else ():
        if unit.long_lived and unit.gpus and unit is not plan.trainer:
            message = f"`{unit.name}` keeps its {unit.gpus} GPUs after training ends"
            fix = "Run `tao-apply cluster down` after the run; or ignore this rule, if later runs use it."
            yield Finding(message, fix, (plan.infra.span(unit.origin),), "warning")


def upload_needs_applier(plan: Plan) -> Findings:
    """Only `tao-apply run` can upload code. Output that is committed must work by itself, under Argo CD or Flux too."""
    for unit in plan.units if plan.inputs.request.committed else ():
        if unit.upload is not None:
            key: KeyPath = ("launch", "codeSource" if plan.infra.get("launch.codeSource") else "rayUploadPaths")
            fix = "Set `launch.codeSource` to `image` or `lustre`, or launch it with `tao-apply run`."
            if unit.role != "training":
                key, fix = (*unit.origin, "rayUploadPaths"), "Remove it, and keep the code in the image or on a volume."
            yield Finding("uploaded code cannot be part of committed output", fix, (plan.infra.span(key),))


def autoscaling_under_gitops(plan: Plan) -> Findings:
    """Git and Ray's autoscaler would both own a long-lived cluster's `replicas`, so each sync removes workers."""
    for unit in ray_units(plan) if plan.inputs.request.committed else ():
        scales = unit.long_lived and unit.autoscales
        if scales and any("replicas" in group.settings for group in unit.workers):
            message = "a sync will set this cluster's `replicas` back, whatever its autoscaler chose"
            fix = "Leave `replicas` out of its groups; or have your GitOps tool ignore it, and ignore this rule."
            yield Finding(message, fix, (cluster_span(plan, unit, "enableInTreeAutoscaling"),), "warning")


RULES = (side_cluster_keeps_gpus, upload_needs_applier, autoscaling_under_gitops)
