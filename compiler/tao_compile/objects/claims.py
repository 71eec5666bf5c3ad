"""DRA objects. The driver makes a ComputeDomain's claim template itself."""

from tao_compile.objects.base import Objects, support
from tao_compile.plan import Claim, Plan, Unit
from tao_compile.values import Json


def _claim_object(plan: Plan, unit: Unit, claim: Claim) -> Json:
    if claim.device_class is None:
        spec: Json = {"numNodes": claim.devices, "channel": {"resourceClaimTemplate": {"name": claim.name}}}
        return support(plan, unit, "resource.nvidia.com/v1beta1", "ComputeDomain", claim.name, spec=spec)
    minor = plan.profile.kubernetes_minor
    version = "v1" if minor >= 34 else "v1beta2" if minor == 33 else "v1beta1"
    devices = {"deviceClassName": claim.device_class, "count": claim.devices}
    request = {"name": claim.request, **(devices if version == "v1beta1" else {"exactly": devices})}
    spec = {"spec": {"devices": {"requests": [request]}}}
    return support(plan, unit, f"resource.k8s.io/{version}", "ResourceClaimTemplate", claim.name, spec=spec)


def claim_objects(plan: Plan, unit: Unit) -> Objects:
    return {claim.key: _claim_object(plan, unit, claim) for claim in unit.claims}
