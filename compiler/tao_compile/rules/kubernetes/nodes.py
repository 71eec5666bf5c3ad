"""Pods against the profile's nodes: their size, labels, taints, devices and number."""

import re
from collections.abc import Iterator
from math import ceil

from tao_compile.diagnostics import Span
from tao_compile.model.quantity import amount
from tao_compile.model.texts import texts
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import MAIN, Fault, Faults, in_pods, pod_kinds
from tao_compile.rules.kubernetes.resources import largest_request, requested
from tao_compile.rules.kubernetes.selector_fields import satisfies
from tao_compile.rules.places import group_span, place_for, pod_span
from tao_compile.values import Json, dig
from tao_compile.well_known import REQUIRED

_ARCHITECTURE = "kubernetes.io/arch"
_NODE_TERMS = ("spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
_SPELLINGS = {"amd64": {"amd64", "x86"}, "arm64": {"arm64", "aarch64"}}


def _node_labels(plan: Plan) -> dict[str, str]:
    config = plan.profile.config
    architecture = config.data.get("architecture")
    return ({_ARCHITECTURE: architecture} if architecture else {}) | texts(config, "nodeSelector")


def _foreign_keys(plan: Plan, group: PodGroup) -> list[str]:
    selector, labels = group.template["spec"].get("nodeSelector", {}), _node_labels(plan)
    return [key for key, value in selector.items() if labels.get(key, value) != value]


def on_profile(plan: Plan) -> list[tuple[Unit, PodGroup]]:
    """The pods that are meant for the profile's nodes: they have GPUs, and select nothing else."""
    kinds = pod_kinds(plan) if plan.profile.gpus else ()
    return [(unit, group) for unit, group in kinds if group.gpus and not _foreign_keys(plan, group)]


def _spelled(size: float, resource: str) -> str:
    is_bytes = resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
    return f"{size / 2**30:.6g}Gi" if is_bytes else f"{size:.6g}"


def pod_exceeds_node(plan: Plan) -> Findings:
    """A pod that asks for more CPU, memory or devices than the profile's `allocatable` stays Pending for ever.

    Its containers' requests add up, and a limit without a request counts as one.
    """
    profile = plan.profile
    allocatable = profile.config.data.get("allocatable", {})
    for _, group in on_profile(plan) if allocatable else ():
        for name, most in allocatable.items():
            if name != profile.gpu_resource and (wanted := requested(group, name)) > amount(most):
                message = f"each pod asks for {_spelled(wanted, name)} `{name}`, but a {profile.name} node has {most}"
                limit = profile.config.span(("allocatable", name)).saying(f"a {profile.name} node has {most}")
                at = pod_span(plan, group, largest_request(group, name))
                yield Finding(message, f"Ask for at most {most}, less what the node's own daemons take.", (at, limit))


def _excluding(terms: list[Json], labels: dict[str, str]) -> tuple[int, int] | None:
    """If no term can match nodes that have these labels, the requirement that fails in the last."""
    failing = None
    for index, term in enumerate(terms):
        failures = (
            (index, position)
            for position, requirement in enumerate(term.get("matchExpressions", ()))
            if requirement["key"] in labels and requirement["operator"] in ("In", "NotIn", "Exists", "DoesNotExist")
            if not satisfies(labels, requirement)
        )
        if not (failing := next(failures, None)):
            return None
    return failing


def selector_conflict(plan: Plan) -> Findings:
    """GPU pods select nodes other than the profile's, or an affinity excludes what their own selector asks for.

    Inline training pods that contradict the profile are an error. An override in `placement` or `podTemplate`, or a
    side cluster, may mean other nodes, which are then unchecked: that is a warning.
    """
    profile = plan.profile
    for unit, group in pod_kinds(plan):
        selector = group.template["spec"].get("nodeSelector", {})
        labels = _node_labels(plan) if group.gpus else {}
        for key in _foreign_keys(plan, group) if labels else ():
            written = group.origin and dig(plan.infra.data, (*group.origin, "spec", "nodeSelector", key))
            source = ("nodeSelector", key) if profile.config.get(("nodeSelector", key)) else "architecture"
            yield Finding(
                f"the pods select `{key}: {selector[key]}`, but {profile.name} nodes have `{labels[key]}`",
                f"Select `{labels[key]}`, or use a profile that describes the nodes you mean.",
                (pod_span(plan, group, ("spec", "nodeSelector", key)), profile.config.span(source)),
                "error" if written == selector[key] and unit is plan.trainer else "warning",
            )
        terms, known = dig(group.template, _NODE_TERMS, ()), (labels if unit is plan.trainer else {}) | selector
        if failing := _excluding(terms, known):
            path = (*_NODE_TERMS, failing[0], "matchExpressions", failing[1], "key")
            key = dig(group.template, path)
            message = f"this affinity excludes the pods' own nodes, which have `{key}: {known[key]}`"
            yield Finding(message, f"Allow `{known[key]}`, or remove the term.", (pod_span(plan, group, path),))


def _tolerates(toleration: Json, key: str, value: str, effect: str) -> bool:
    if toleration.get("effect") not in (None, "", effect) or toleration.get("key") not in (None, "", key):
        return False
    return toleration.get("operator") == "Exists" or toleration.get("value", "") == value


def taint_not_tolerated(plan: Plan) -> Findings:
    """GPU pods stay Pending unless they tolerate each of the profile's `taints` that blocks scheduling.

    Some clusters add a toleration for a taint that is named after a device which the pod asks for. That is a warning.
    """
    config = plan.profile.config
    for _, group in on_profile(plan) if "taints" in config.data else ():
        for index, taint in enumerate(config.data["taints"]):
            key, effect = taint["key"], taint["effect"]
            value = config.as_written(("taints", index, "value")) if "value" in taint else ""
            tolerations = group.template["spec"].get("tolerations", ())
            if effect != "PreferNoSchedule" and not any(_tolerates(one, key, value, effect) for one in tolerations):
                cause = config.span(("taints", index, "key"))
                yield Finding(
                    f"the pods do not tolerate `{key}:{effect}`, a taint of {plan.profile.name} nodes",
                    f"Add `{{key: {key}, operator: Exists}}` to `placement.tolerations`.",
                    (pod_span(plan, group, ("spec", "tolerations")), cause) if group.origin else (cause,),
                    "warning" if effect == "NoSchedule" and requested(group, key) else "error",
                )


def pods_span(plan: Plan, unit: Unit, group: PodGroup) -> Span:
    """Where the number of a group's pods was set."""
    if group.role == "service":
        return plan.infra.span((*unit.origin, "spec", "replicas"))
    if group.origin:
        return group_span(plan, group, "replicas")
    if unit.origin and (unit.role != "training" or plan.infra.get((*unit.origin, "nodes")) is not None):
        return plan.infra.span((*unit.origin, "nodes"))
    return plan.shape[0] if plan.shape else plan.infra.span("profile")


def run_exceeds_nodes(plan: Plan) -> Findings:
    """A run, with its side clusters, needs more nodes than the profile's `nodes`, so some pods never start."""
    profile = plan.profile
    racks = profile.domain_nodes * profile.config.get("nvlink.domains", 0)
    if not (most := profile.config.data.get("nodes", racks)) or not profile.gpus:
        return
    groups = [
        (unit, group)
        for unit, group in plan.groups()
        if 0 < group.gpus <= profile.gpus and not _foreign_keys(plan, group)
    ]
    # For each size, pods that large or larger fit this many to a node.
    sizes = {group.gpus for _, group in groups}
    counts = [sum(group.pods for _, group in groups if group.gpus >= size) / (profile.gpus // size) for size in sizes]
    needed = ceil(max([*counts, sum(group.pods * group.gpus for _, group in groups) / profile.gpus]))
    if needed > most:
        unit, group = max(groups, key=lambda pair: pair[0].gpus)
        limit = profile.config.span("nodes" if "nodes" in profile.config.data else "nvlink.domains")
        message = f"the run needs {needed} nodes, but {profile.name} has {int(most)}"
        fix = f"Ask for at most {int(most)} nodes of {profile.gpus} GPUs in all."
        yield Finding(message, fix, (pods_span(plan, unit, group), limit.saying(f"{int(most)} nodes")))


def _claims_beyond(plan: Plan, unit: Unit) -> Iterator[tuple[str, str]]:
    config, name = plan.profile.config, plan.profile.name
    offered = config.get("network.claims", {}).values()
    for claim in unit.claims:
        counts = [one["count"] for one in offered if one["deviceClass"] == claim.device_class]
        if claim.device_class is None:
            if not plan.profile.domain_nodes:
                yield claim.key, f"the pods claim a ComputeDomain, but NVLink does not reach beyond a {name} node"
        elif claim.devices > sum(counts):
            have = int(sum(counts)) or "none"
            yield claim.key, f"the pods claim {claim.devices} `{claim.device_class}` devices; a {name} node has {have}"


def claim_not_in_profile(plan: Plan) -> Findings:
    """An inline spec claims devices that the profile's nodes do not offer, so its pods would stay Pending.

    `roce-channel` means 8 devices of `roce.networking.k8s.aws`, unless the profile's `network.claims` defines it.
    A shipped profile may not know all of a site's devices, so this is a warning.
    """

    def beyond(unit: Unit, group: PodGroup) -> Faults:
        messages = dict(_claims_beyond(plan, unit)) if group.origin and plan.profile.name else {}
        for index, claim in enumerate(group.template["spec"].get("resourceClaims", ()) if messages else ()):
            if message := messages.get(claim["name"]):
                fix = "Remove the claim, or describe the devices in a profile of your own and name it in `profile`."
                yield Fault(("spec", "resourceClaims", index, "name"), message, fix, severity="warning")

    return in_pods(plan, beyond)


def image_architecture(plan: Plan) -> Findings:
    """The image's tag names one architecture and the profile's nodes have another: `exec format error` at start.

    Only the registry knows an image's platforms, so a tag that does not say is not checked.
    """
    wanted = plan.profile.config.data.get("architecture")
    for _, group in on_profile(plan) if wanted else ():
        words = set(re.split("[^a-z0-9]", group.main.get("image", "").rpartition("/")[2].lower()))
        named = [name for name, spellings in _SPELLINGS.items() if words & spellings]
        if named and wanted not in named:
            places = (pod_span(plan, group, (*MAIN, "image")), plan.profile.config.span("architecture"))
            message = f"the image is tagged {named[0]}, but {plan.profile.name} nodes are {wanted}"
            yield Finding(message, f"Use the image's {wanted} build.", places, "warning")


def profile_missing(plan: Plan) -> Findings:
    """Without a profile, generated GPU pods are checked against no node, and get no selector or network devices."""
    if not plan.profile.name and any(group.gpus and not group.origin for _, group in plan.groups()):
        message = "there is no profile, so nothing checks that a node can hold these pods"
        fix = "Set `profile:` in the infra file. `tao-compile profiles` lists them."
        yield Finding(message, fix, (place_for(plan.infra, "profile"),), "warning")


RULES = (
    pod_exceeds_node,
    selector_conflict,
    taint_not_tolerated,
    run_exceeds_nodes,
    claim_not_in_profile,
    image_architecture,
    profile_missing,
)
