"""Segments against NVLink domains."""

from tao_compile.diagnostics import Span
from tao_compile.model.nodes import SEGMENT
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import metadata, pod_kinds
from tao_compile.rules.kubernetes.nodes import on_profile, pods_span, run_exceeds_nodes
from tao_compile.rules.places import pod_span
from tao_compile.values import dig
from tao_compile.well_known import GPU_CLIQUE, KAI_TOPOLOGY, KUEUE_PODSET, OWN_COMMAND, REQUIRED

_SEGMENT_SIZE = "segmentSize"


def _bound(plan: Plan, group: PodGroup) -> int:
    """How many of a group's pods must share a domain; 0 if nothing requires that."""
    if not group.origin:
        return group.bound
    label, annotations = plan.profile.config.get("nvlink.label", GPU_CLIQUE), metadata(group, "annotations")
    size = annotations.get(f"{KUEUE_PODSET}-slice-size", "")
    if annotations.get(f"{KUEUE_PODSET}-slice-required-topology") == label and size.isdecimal():
        return int(size[:9])
    terms = dig(group.template, ("spec", "affinity", "podAffinity", REQUIRED), ())
    levels = [
        annotations.get(f"{KAI_TOPOLOGY}-required-placement"),
        annotations.get(f"{KUEUE_PODSET}-required-topology"),
    ]
    return group.pods if label in (*levels, *(term["topologyKey"] for term in terms)) else group.bound


def _segment_span(plan: Plan, unit: Unit, group: PodGroup) -> Span:
    if unit.origin and plan.infra.get((*unit.origin, _SEGMENT_SIZE)):
        return plan.infra.span((*unit.origin, _SEGMENT_SIZE))
    return plan.recipe.span(SEGMENT) if unit.segment and not group.origin else pods_span(plan, unit, group)


def _sizes(pods: int, most: int) -> str:
    return ", ".join([str(size) for size in range(min(most, 72), 1, -1) if pods % size == 0][:4] or [str(most)])


def _recipe_segment(plan: Plan) -> int:
    size = plan.recipe.get(SEGMENT) if plan.entrypoint else 0
    return int(size) if type(size) in (int, float) else 0


def segment_exceeds_domain(plan: Plan) -> Findings:
    """Pods that must share an NVLink domain stay Pending if no domain has that many nodes.

    With `nvlink.domains` in the profile, all segments must fit together: two domains of 18 hold two segments of 16, and
    not a third, although 4 nodes are left.
    """
    profile, most = plan.profile, plan.profile.domain_nodes
    domains, limit, taken = profile.config.get("nvlink.domains"), "nvlink.nodes", 0.0
    for unit, group in on_profile(plan) if most else ():
        per_node = max(1, profile.gpus // group.gpus)
        nodes, pods = -(-_bound(plan, group) // per_node), sum(one.pods for one in unit.groups if one.gpus)
        at = _segment_span(plan, unit, group) if nodes > most or domains else plan.infra.origin
        if nodes <= most < (wanted := _recipe_segment(plan)) <= pods and unit is plan.trainer:
            nodes, at = wanted, plan.recipe.span(SEGMENT)
        if nodes > most:
            message = f"a segment of {nodes} nodes cannot fit an NVLink domain: one of {profile.name} has {most}"
            fix = f"Use a segment size that divides the nodes, such as {_sizes(pods, most)}."
            yield Finding(message, fix, (at, profile.config.span(limit).saying(f"{most} nodes in a domain")))
        elif domains and nodes:
            segments = sum(one.pods for one in unit.groups if one.origin == group.origin and one.gpus) // (
                nodes * per_node
            )
            taken += segments / (most // nodes)
            if taken > domains + 1e-9 and not any(run_exceeds_nodes(plan)):
                room = int(domains) * (most // nodes)
                message = f"{int(domains)} domains of {most} nodes hold only {room} segments of {nodes}"
                fix = f"Use a segment size that divides {most}, such as {_sizes(most, most)}; or fewer nodes."
                yield Finding(message, fix, (at, profile.config.span("nvlink.domains")))


def segment_size_unset(plan: Plan) -> Findings:
    """A run that is larger than one NVLink domain and has no segment size is placed wherever there is room.

    Its tensor and expert groups may then span domains, and talk over the slower network.
    """
    profile, unit = plan.profile, plan.trainer
    groups = [group for group in unit.groups if group.gpus == profile.gpus]
    pods = sum(group.pods for group in groups)
    if 0 < profile.domain_nodes < pods and not unit.segment and not any(_bound(plan, group) for group in groups):
        key = f"kuberay.training.{_SEGMENT_SIZE}" if groups[0].origin else SEGMENT
        fix = f"Set `{key}` to a size that divides the training nodes, such as {_sizes(pods, profile.domain_nodes)}."
        if not unit.is_ray:
            fix = f"Use at most {profile.domain_nodes} nodes; or ignore this rule, if the slower network will do."
        message = f"{pods} nodes span NVLink domains of {profile.domain_nodes}, and no segment size says how"
        yield Finding(message, fix, (pods_span(plan, unit, groups[0]), profile.config.span("nvlink.nodes")), "warning")


def segment_size_mismatch(plan: Plan) -> Findings:
    """The infra's `segmentSize` places the pods, and the recipe's `cluster.segment_size` groups the ranks.

    A size of 1 keeps no two pods in one NVLink domain. One that is not a multiple of the recipe's splits its segments.
    """
    for unit in plan.units:
        key = (*unit.origin, _SEGMENT_SIZE)
        size = int(plan.infra.get(key, 0)) if unit.is_ray else 0
        pods = sum(group.pods for group in unit.groups if group.gpus) if size else 0
        wanted = _recipe_segment(plan) if unit is plan.trainer else 0
        if size < pods and (size == 1 or (wanted and size % wanted)):
            message = f"segments of {size} split the recipe's segments of {wanted} over NVLink domains"
            if size == 1:
                message = "a segment size of 1 keeps no two pods in one NVLink domain"
                message += f", but the recipe's segments have {wanted}" if wanted > 1 else ""
            better = wanted if wanted > 1 else _sizes(pods, plan.profile.domain_nodes or 18).partition(",")[0]
            places = (plan.infra.span(key), *(plan.recipe.places(SEGMENT) if wanted else ()))
            yield Finding(message, f"Set `{_SEGMENT_SIZE}` to {better}.", places, "warning")


def nvlink_not_advertised(plan: Plan) -> Findings:
    """NeMo-RL honours `cluster.segment_size` only if each Ray node advertises a resource `nvlink_domain_<UUID>`.

    KubeRay does not add it. Generated workers do; inline ones need a start command that reads the UUID from
    `nvidia-smi -q`. It does not matter where all the pods are bound to one domain.
    """
    unit, size = plan.trainer, _recipe_segment(plan)
    groups = [group for group in unit.workers if group.origin and group.gpus] if size > 1 else []
    pods = sum(group.pods for group in groups)
    if pods <= size or (plan.profile.name and not plan.profile.domain_nodes) or _bound(plan, groups[0]) == pods:
        return
    for group in groups:
        is_own = group.main.get("command") and metadata(group, "annotations").get(OWN_COMMAND)
        if not is_own and "nvlink_domain" not in repr((group.main, group.settings)):
            message = f"these workers never tell Ray their NVLink domain, so NeMo-RL ignores `{SEGMENT}`"
            fix = "Have the pods generated from a profile, or add `nvlink_domain_<ClusterUUID>` to Ray's `--resources`."
            yield Finding(message, fix, (pod_span(plan, group), *plan.recipe.places(SEGMENT)), "warning")


def compute_domain_placement(plan: Plan) -> Findings:
    """A ComputeDomain does not place pods, and a node has one channel in it.

    Pods that claim it must also be bound to an NVLink domain, by scheduler topology or pod affinity, and should each
    take a whole node. The head should not claim it.
    """
    profile = plan.profile
    for unit, group in pod_kinds(plan):
        domain = next((claim.name for claim in unit.claims if claim.device_class is None), None)
        claims = group.template["spec"].get("resourceClaims", ()) if domain and group.origin else ()
        for index, claim in enumerate(claims):
            if claim.get("resourceClaimTemplateName") != domain:
                continue
            at = pod_span(plan, group, ("spec", "resourceClaims", index, "name"))
            placed = "topology" in repr((metadata(group, "annotations"), unit.annotations)) or _bound(plan, group)
            if group.gpus < (profile.gpus if profile.domain_nodes else 1):
                message = "a node has one ComputeDomain channel, and this pod takes it without taking the whole node"
                yield Finding(message, "Give the pod all the node's GPUs, or remove the claim.", (at,), "warning")
            elif not placed and 1 < group.pods <= (profile.domain_nodes or 18):
                message = "the pods share a ComputeDomain, but nothing keeps them in one NVLink domain"
                fix = f"Require `{profile.config.get('nvlink.label', GPU_CLIQUE)}` by topology or by pod affinity."
                yield Finding(message, fix, (at,), "warning")


RULES = (
    segment_exceeds_domain,
    segment_size_unset,
    segment_size_mismatch,
    nvlink_not_advertised,
    compute_domain_placement,
)
