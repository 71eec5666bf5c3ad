"""Plan -> Kubernetes objects, named for their own content."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic
from tao_compile.objects.base import Objects
from tao_compile.objects.claims import claim_objects
from tao_compile.objects.config_map import config_map, with_safe_text
from tao_compile.objects.job import job, job_set
from tao_compile.objects.policy import applier_annotations, lifecycle_annotations
from tao_compile.objects.ray import packed, ray_cluster, ray_job, submission
from tao_compile.objects.services import deployment, pod
from tao_compile.objects.validate import object_faults
from tao_compile.plan import PENDING_DIGEST, Plan, Unit, UnitKind

# Each gives the unit's workload object last.
_BUILDERS: dict[UnitKind, Callable[[Plan, Unit], Objects]] = {
    "RayJob": ray_job,
    "RayCluster": ray_cluster,
    "Submission": submission,
    "Job": job,
    "JobSet": job_set,
    "Deployment": deployment,
    "Pod": pod,
}


class Built(NamedTuple):
    objects: Objects
    digest: str
    faults: list[Diagnostic]


def _whole_or_text(number: str) -> int | str:
    """A Pod takes `cpu: 0.5`, but a RayJob only takes it in quotes."""
    return int(float(number)) if float(number).is_integer() else number


def _key(plan: Plan, unit: Unit, part: str) -> str:
    if unit.kind == "Deployment":
        return f"{part}-{unit.role}"
    return part if unit is plan.main and unit.kind != "RayCluster" else f"{unit.role}-{part}"


def build_objects(plan: Plan) -> Built:
    drafts = [
        [*(config_map(plan, unit) | claim_objects(plan, unit) | _BUILDERS[unit.kind](plan, unit)).items()]
        for unit in plan.units
    ]
    content = json.dumps(drafts, sort_keys=True)
    request = plan.inputs.request
    digest = sha256(f"{content} {request.attempt} {request.resume and request.resume.value}".encode()).hexdigest()
    digest = digest[: len(PENDING_DIGEST)]
    # Through JSON: it fills in the digest everywhere, sorts the keys, and gives each object a copy of its own.
    finished = json.loads(content.replace(PENDING_DIGEST, digest), parse_float=_whole_or_text)
    objects: Objects = {}
    for unit, pairs in zip(plan.units, finished, strict=True):
        parts, main = dict(pairs), pairs[-1][1]
        if unit.kind == "Submission":
            main["spec"]["entrypoint"] = packed(main["spec"]["entrypoint"], parts["configmap"]["data"])
        for part, made in parts.items():
            added = lifecycle_annotations(plan, unit, made)
            if made is main:
                added |= {
                    key: text.replace(PENDING_DIGEST, digest) for key, text in applier_annotations(plan, unit).items()
                }
            made["metadata"]["annotations"] = dict(sorted((made["metadata"]["annotations"] | added).items()))
            objects[_key(plan, unit, part)] = with_safe_text(made) if part == "configmap" else made
    return Built(objects, digest, object_faults(plan, objects, content))
