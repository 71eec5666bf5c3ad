"""Gives a unit its own ComputeDomain and network claim templates, and its whole-node pods the claims."""

from functools import cache

from tao_compile.diagnostics import Span
from tao_compile.model.profile import Profile, load_profile
from tao_compile.names import sibling
from tao_compile.plan import Claim, Plan, PodGroup, Unit
from tao_compile.pods import merged, patch
from tao_compile.source.files import Sources
from tao_compile.values import Json

COMPUTE_DOMAIN = "compute-domain-channel"


@cache
def _reference_claims() -> Json:
    """nrl-k8s gives `roce-channel` the devices of NeMo-RL's reference cluster, so inline specs count on them."""
    claims: Json = load_profile(Sources(""), None, "gb300", Span("")).config.get("network.claims")
    return claims


def _counts_nodes(profile: Profile) -> bool:
    """Before driver 25.8 a ComputeDomain waited for its node count. Numbering restarted at 0.4, after 25.12."""
    return not profile.config.get("nvlink.imexDnsNames", not (25,) <= profile.version("draDriver") < (25, 8))


def _claim(plan: Plan, unit: Unit, key: str, network: Json | None) -> Claim:
    stem = key.removesuffix("-channel")
    name = f"{stem}-{unit.name}-{unit.role}" if unit.long_lived else sibling(plan.id, stem[:30].rstrip("-"))
    if network:
        return Claim(key, name, network["deviceClass"], int(network["count"]), network.get("request", stem))
    nodes = sum(group.pods for group in unit.groups if group.gpus)
    return Claim(key, name, devices=nodes if _counts_nodes(plan.inputs.hardware) else 0)


def with_claims(plan: Plan, unit: Unit) -> Unit:
    profile = plan.inputs.hardware
    networks = profile.config.get("network.claims", {})
    claims: dict[str, Claim] = {}

    def claiming(group: PodGroup) -> PodGroup:
        if group.origin and unit.is_ray:
            named = [entry["name"] for entry in group.template["spec"].get("resourceClaims", ())]
            known = _reference_claims() | networks if named else {}
            wanted = {key: known.get(key) for key in named if key == COMPUTE_DOMAIN or key in known}
        elif not group.origin and group.fills_node(profile):
            # A node's channel and NICs go to one pod, so a pod that shares its node gets none.
            wanted = ({COMPUTE_DOMAIN: None} if profile.config.get("nvlink.computeDomain") else {}) | networks
        else:
            return group
        claims.update({key: _claim(plan, unit, key, network) for key, network in wanted.items()})
        used = {"resources": {"claims": [{"name": key} for key in wanted]}} if wanted and not group.origin else None
        entries = [{"name": key, "resourceClaimTemplateName": claims[key].name} for key in wanted]
        return group._replace(template=merged(group.template, patch(used, resourceClaims=entries)))

    groups = tuple(map(claiming, unit.groups))
    return unit._replace(groups=groups, claims=tuple(claims.values()))
