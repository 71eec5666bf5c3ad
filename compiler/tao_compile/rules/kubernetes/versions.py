"""Features against the versions and gates that the profile says the cluster has."""

from collections.abc import Iterator
from typing import NamedTuple

from tao_compile.diagnostics import Span
from tao_compile.model.profile import Version
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import containers, metadata, pod_kinds
from tao_compile.rules.kubernetes.kuberay import cluster_span, ray_units
from tao_compile.rules.places import group_span, pod_span
from tao_compile.values import dig
from tao_compile.well_known import KAI_MIN_MEMBER, KAI_TOPOLOGY

_NAMES = {"kubernetes": "Kubernetes", "kuberay": "KubeRay", "kai": "KAI", "jobset": "JobSet", "volcano": "Volcano"}
# The first KubeRay release whose CRD has the field.
_CLUSTER_FIELDS: dict[str, Version] = {
    "gcsFaultToleranceOptions": (1, 3),
    "managedBy": (1, 3),
    "autoscalerOptions.version": (1, 4),
    "authOptions": (1, 5, 1),
    "authOptions.enableK8sTokenAuth": (1, 6),
    "upgradeStrategy": (1, 6),
    **dict.fromkeys(
        ("gcsFaultToleranceOptions.backend", "historyServerOptions", "networkPolicy", "tlsOptions"), (1, 7)
    ),
}
_GROUP_FIELDS: dict[str, Version] = {
    "idleTimeoutSeconds": (1, 3),
    "suspend": (1, 3),
    "labels": (1, 5),
    "resources": (1, 5),
    "ingressOptions": (1, 7),
    "priority": (1, 7),
}
_GATES = {
    "networkPolicy": "RayClusterNetworkPolicy",
    "tlsOptions": "RayClusterMTLS",
    "historyServerOptions": "RayClusterHistoryServer",
}


class Need(NamedTuple):
    what: str
    component: str
    since: Version
    at: Span
    instead: str = "remove it"


def _of_pods(plan: Plan, unit: Unit, group: PodGroup) -> Iterator[Need]:
    spec = group.template["spec"]
    if spec.get("resourceClaims"):
        at = pod_span(plan, group, "spec.resourceClaims") if group.origin else plan.infra.span("profile")
        yield Need("a DRA claim", "kubernetes", (1, 32), at, "use a profile and pods without claims")
    for path, container in containers(group):
        if "restartPolicy" in container:
            at = pod_span(plan, group, (*path, "restartPolicy"))
            if path[1] == "initContainers" and container["restartPolicy"] == "Always":
                yield Need("a sidecar", "kubernetes", (1, 29), at, "move it to `containers`")
            else:
                yield Need("a container's own `restartPolicy`", "kubernetes", (1, 35), at)
    if unit.is_ray and KAI_TOPOLOGY in metadata(group, "annotations"):
        at = pod_span(plan, group, ("metadata", "annotations", KAI_TOPOLOGY))
        yield Need("topology for a Ray group", "kai", (0, 14), at, "use a profile without `nvlink.topology`")
    for field, since in _GROUP_FIELDS.items():
        if field in group.settings:
            yield Need(f"a group's `{field}`", "kuberay", since, group_span(plan, group, field))


def _of_unit(plan: Plan, unit: Unit) -> Iterator[Need]:
    infra, pods = plan.infra, sum(group.pods for group in unit.groups)
    for field, since in _CLUSTER_FIELDS.items() if unit.cluster_settings else ():
        if dig(dict(unit.cluster_settings), field) is not None:
            yield Need(f"`{field}`", "kuberay", since, cluster_span(plan, unit, field))
    if unit.kind == "RayJob" and unit.settings.get("backoffLimit"):
        yield Need("`restarts`", "kuberay", (1, 2), infra.span("restarts"))
    if unit.settings.get("submissionMode") == "InteractiveMode":
        yield Need("uploaded code", "kuberay", (1, 3), infra.span("launch.codeSource"), "keep the code in the image")
    if unit.kind == "JobSet":
        at = (
            infra.span("restarts")
            if not plan.action or infra.get("restarts")
            else plan.action.settings.span("restarts")
        )
        yield Need("restarting all ranks together", "jobset", (0, 7), at, "remove `restarts`")
    if plan.scheduler == "kai" and unit.kind in ("Job", "JobSet") and pods > 1:
        is_annotated = KAI_MIN_MEMBER in unit.annotations
        since = (0, 14, 1) if unit.kind == "Job" else (0, 15) if is_annotated else (0, 16)
        yield Need(f"a {unit.kind} that starts as a gang", "kai", since, infra.span("scheduler.kind"), "use one node")
    if "networkTopology" in unit.pod_group:
        yield Need("`scheduler.tier`", "volcano", (1, 11), infra.span("scheduler.tier"))


def _may_lack(plan: Plan, group: PodGroup) -> bool:
    """The default versions have all but the newest of Kubernetes' features."""
    return "versions" in plan.profile.config.data or any("restartPolicy" in one for _, one in containers(group))


def feature_unavailable(plan: Plan) -> Findings:
    """The run needs something that the profile's `versions` do not have.

    An older API server drops or refuses the field, and an older scheduler ignores the annotation without a word.

    | Feature | Needs |
    |---|---|
    | DRA claims | Kubernetes 1.32 |
    | Sidecars | Kubernetes 1.29 |
    | Topology for Ray groups | KAI 0.14 |
    | A Job as a gang | KAI 0.14.1 |
    | A JobSet as a gang | KAI 0.16 |
    | `restarts` | JobSet 0.7 for TAO, KubeRay 1.2 for NeMo-RL |
    | Fields of an inline spec | The KubeRay release that added them |
    """
    profile = plan.profile
    needs = [need for unit, group in pod_kinds(plan) if _may_lack(plan, group) for need in _of_pods(plan, unit, group)]
    if "versions" in profile.config.data:
        needs += (need for unit in plan.units for need in _of_unit(plan, unit))
    for what, component, since, at, instead in needs:
        if (have := profile.version(component)) < since:
            name, wanted = _NAMES[component], ".".join(map(str, since))
            stated = (profile.config.span(("versions", component)),) if profile.config.get("versions") else ()
            message = f"{what} needs {name} {wanted}, but the target is {'.'.join(map(str, have))}"
            yield Finding(
                message, f"Upgrade, and set `versions.{component}` in the profile; or {instead}.", (at, *stated)
            )


def _gated(plan: Plan, unit: Unit) -> Iterator[tuple[str, str, Span]]:
    version = plan.profile.version("kuberay")
    for field, gate in _GATES.items():
        if field in unit.cluster_settings and version >= (1, 7):
            yield f"`{field}`", gate, cluster_span(plan, unit, field)
    if unit.cluster_settings.get("gcsFaultToleranceOptions", {}).get("backend") == "rocksdb" and version >= (1, 7):
        at = cluster_span(plan, unit, "gcsFaultToleranceOptions.backend")
        yield "the RocksDB backend", "GCSFaultToleranceEmbeddedStorage", at
    for group in unit.workers if (1, 3) <= version < (1, 6) else ():
        if group.settings.get("suspend"):
            yield "a group's `suspend`", "RayJobDeletionPolicy", group_span(plan, group, "suspend")


def feature_gate_off(plan: Plan) -> Findings:
    """KubeRay refuses an alpha field unless its feature gate is on. A profile's `kuberayGates` lists those that are."""
    for unit in ray_units(plan):
        for what, gate, at in _gated(plan, unit) if unit.groups[0].origin else ():
            if gate not in plan.profile.config.get("kuberayGates", ()):
                fix = f"Remove it; or turn the gate on, and add `kuberayGates: [{gate}]` to the profile."
                yield Finding(f"{what} needs KubeRay's gate `{gate}`, which is off by default", fix, (at,))


RULES = (feature_unavailable, feature_gate_off)
