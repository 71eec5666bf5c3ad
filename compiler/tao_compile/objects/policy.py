"""Annotations for the tools that apply a run. They are added after its digest, so changing them restarts nothing."""

import json
from hashlib import sha256

from tao_compile import marks
from tao_compile.plan import Plan, Unit
from tao_compile.values import Json, dig, present

_NO_SUBSTITUTION = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
_NO_PRUNING = {
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}


def compact(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def lifecycle_annotations(plan: Plan, unit: Unit, made: Json) -> dict[str, str]:
    annotations = _NO_SUBSTITUTION | ({} if plan.infra.get("onReplace") == "cancel" else _NO_PRUNING)
    if unit.long_lived:  # the server adds defaults to a live spec, so drift is judged by this
        annotations[marks.DIGEST] = sha256(compact(made.get("spec", made.get("data"))).encode()).hexdigest()[:16]
    return annotations


def applier_annotations(plan: Plan, unit: Unit) -> dict[str, str]:
    """For a unit's workload object."""
    infra = plan.infra
    annotations = {} if unit.upload is None else {marks.UPLOAD: compact(unit.upload)}
    if unit is not plan.main or unit.kind == "RayCluster":
        return annotations
    resume = plan.inputs.request.resume
    image = dig(plan.trainer.groups[0].main, "image") if plan.trainer.groups else None
    uses = [
        f"{'RayJob' if other.kind == 'Submission' else other.kind}/{other.name}"
        for other in plan.units[:-1]
        if other.long_lived
    ]
    annotations[marks.RECORD] = compact(plan.record | present(image=image, resume=resume and resume.value, uses=uses))
    submit = present(
        submitter=infra.get("submit.submitter"),
        runMode=infra.get("launch.runMode"),
        localDashboardPort=infra.get("submit.localDashboardPort"),
    )
    return annotations | ({marks.SUBMIT: compact(submit)} if submit and plan.entrypoint else {})
