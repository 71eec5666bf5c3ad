"""A pod's requests, limits and device claims, among themselves."""

from tao_compile.diagnostics.hints import choose, nearest
from tao_compile.model.quantity import amount
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Findings
from tao_compile.rules.kubernetes.faults import MAIN, Fault, Faults, containers, in_pods
from tao_compile.rules.kubernetes.forms import DNS_LABEL, LABEL_KEY, check_form, matching
from tao_compile.rules.places import mount_of
from tao_compile.values import Json, KeyPath, dig

_SHARED = ("cpu", "memory", "ephemeral-storage")  # only these may be asked for below their limit
_HUGE_PAGES = matching("hugepages-[1-9][0-9]{0,8}[KMG]i", 63, "")
_LEAST_MEMORY = 2**20


def requested(group: PodGroup, resource: str) -> float:
    """What the scheduler reserves for a pod. Init containers run one at a time, and sidecars all along."""
    together, alone = 0.0, 0.0
    for path, container in containers(group):
        sizes = container.get("resources", {})
        size = amount(sizes.get("requests", {}).get(resource, sizes.get("limits", {}).get(resource, 0)))
        if path[1] == "containers" or container.get("restartPolicy") == "Always":
            together += size
        else:
            alone = max(alone, size)
    return max(together, alone)


def largest_request(group: PodGroup, resource: str) -> KeyPath:
    paths = [(*path, "resources", bound, resource) for path, _ in containers(group) for bound in ("requests", "limits")]
    given = [path for path in paths if dig(group.template, path) is not None]
    firsts = {path[:3]: path for path in reversed(given)}.values()
    return max(firsts, key=lambda path: amount(dig(group.template, path)), default=MAIN)


def _sizes(group: PodGroup) -> list[tuple[KeyPath, Json]]:
    holders = [(("spec",), group.template["spec"]), *containers(group)]
    return [((*path, "resources"), holder["resources"]) for path, holder in holders if "resources" in holder]


def _above_limits(unit: Unit, group: PodGroup) -> Faults:
    for path, sizes in _sizes(group):
        limits = sizes.get("limits", {})
        for name, request in sizes.get("requests", {}).items():
            at, limit = (*path, "requests", name), limits.get(name)
            other = ((*path, "limits", name),)
            is_device = ("/" in name and "kubernetes.io/" not in name) or name.startswith("hugepages-")
            if is_device and limit is None:
                yield Fault(at, f"`{name}` is requested without a limit", f"Add `{name}: {request}` to `limits`.")
            elif is_device and amount(request) != amount(limit):
                message = f"`{name}` cannot be shared, so its request ({request}) must equal its limit ({limit})"
                yield Fault(at, message, f"Request {limit}, or leave the request out.", other)
            elif limit is not None and amount(request) > amount(limit) * (1 + 1e-12):
                message = f"the `{name}` request ({request}) is above its limit ({limit})"
                yield Fault(at, message, f"Request at most {limit}, or raise the limit to {request}.", other)


def request_exceeds_limit(plan: Plan) -> Findings:
    """A request cannot be above its limit. For GPUs, other devices and huge pages, the two must be equal."""
    return in_pods(plan, _above_limits)


def _size_fault(name: str, size: str | float, sizes: Json, at: KeyPath) -> Fault | None:
    if name == "memory" and 0 < amount(size) < _LEAST_MEMORY:
        message = f"a `memory` of {size} is less than 1Mi: without a unit it counts bytes, and `m` is a thousandth"
        return Fault(at, message, "Write it like `512Mi` or `64Gi`.")
    if name in _SHARED:
        return None
    if _HUGE_PAGES.holds(name):
        if amount(size) % amount(name.removeprefix("hugepages-")):
            return Fault(at, f"`{name}` must be a whole number of pages", "Round it to a multiple of the page size.")
        if not {"cpu", "memory"} & {*sizes.get("requests", ()), *sizes.get("limits", ())}:
            return Fault(at, "huge pages need a `cpu` or `memory` request beside them", "Add one.", of_key=True)
    elif "/" not in name or name.startswith("requests.") or not LABEL_KEY.holds(name):
        close = "nvidia.com/gpu" if "gpu" in name.lower() else nearest(name, _SHARED)
        fix = f"Did you mean `{close}`?" if close else "A device's name has a domain, as `nvidia.com/gpu` does."
        return Fault(at, f"`{name}` is not the name of a resource", fix, of_key=True)
    elif amount(size) >= 2**53:
        return Fault(at, f"Kubernetes cannot count this many `{name}` devices", "Ask for as many as one pod uses.")
    elif not amount(size).is_integer():
        return Fault(at, f"`{name}` comes in whole devices", f"Ask for {int(amount(size)) + 1}.")
    return None


def _bad_resources(unit: Unit, group: PodGroup) -> Faults:
    for path, sizes in _sizes(group):
        faults = {}  # by name: a request and its limit are one mistake
        for bound in ("requests", "limits"):
            for name, size in sizes.get(bound, {}).items():
                if fault := _size_fault(name, size, sizes, (*path, bound, name)):
                    faults[name] = fault
        yield from faults.values()


def invalid_resource(plan: Plan) -> Findings:
    """A resource is `cpu`, `memory`, `ephemeral-storage`, huge pages, or a whole number of `domain/device`."""
    return in_pods(plan, _bad_resources)


def _undeclared(unit: Unit, group: PodGroup) -> Faults:
    declared = [claim["name"] for claim in group.template["spec"].get("resourceClaims", ())]
    for path, sizes in _sizes(group):
        for index, claim in enumerate(sizes.get("claims", ())):
            at = (*path, "claims", index)
            if claim["name"] not in declared:
                fix = f"{choose(claim['name'], declared)} Or add it to the pod's `resourceClaims`."
                yield Fault((*at, "name"), f"the pod has no claim `{claim['name']}`", fix)
            if claim.get("request"):
                yield from check_form(DNS_LABEL, claim["request"], (*at, "request"))


def claim_undeclared(plan: Plan) -> Findings:
    """Each of a container's `resources.claims` must name one of the pod's `resourceClaims`."""
    return in_pods(plan, _undeclared)


def _unused(unit: Unit, group: PodGroup) -> Faults:
    declared = group.template["spec"].get("resourceClaims", ())
    used = {claim["name"] for _, sizes in _sizes(group) for claim in sizes.get("claims", ())} if declared else set()
    if used <= {claim["name"] for claim in declared}:  # else one is misspelt, and `claim-undeclared` says so
        for index, claim in enumerate(declared):
            if claim["name"] not in used:
                message = f"no container uses the claim `{claim['name']}`, so none is given its devices"
                fix = f"Add `{{name: {claim['name']}}}` to the container's `resources.claims`."
                yield Fault(("spec", "resourceClaims", index, "name"), message, fix, severity="warning")


def claim_unused(plan: Plan) -> Findings:
    """A pod's claim reaches only the containers that list it. Without it, NCCL falls back to a slower network."""
    return in_pods(plan, _unused)


def claim_template_external(plan: Plan) -> Findings:
    """A pod waits for ever for a ResourceClaimTemplate that is not there.

    The compiler makes the templates of `compute-domain-channel` and of the profile's `network.claims`. If another one
    exists in the namespace, ignore this rule; `tao-apply preflight` can see the cluster.
    """

    def external(unit: Unit, group: PodGroup) -> Faults:
        for index, claim in enumerate(group.template["spec"].get("resourceClaims", ())):
            name = claim.get("resourceClaimTemplateName")
            if name and all(name != own.name for own in unit.claims):
                at = ("spec", "resourceClaims", index, "resourceClaimTemplateName")
                fix = f"Add `{claim['name']}` to the profile's `network.claims`; or create it, and ignore this rule."
                if not plan.inputs.hardware.config.get("network.podTemplate.spec.resourceClaims"):
                    yield Fault(at, f"nothing here makes the claim template `{name}`", fix, severity="warning")

    return in_pods(plan, external)


def shared_memory(group: PodGroup) -> tuple[KeyPath, str | float] | None:
    """The size of the volume on /dev/shm, with its path, if it has one."""
    _, volume = mount_of(group, "/dev/shm") or ({}, {})
    size = dig(volume, "emptyDir.sizeLimit")
    if size is None:
        return None
    return ("spec", "volumes", group.template["spec"]["volumes"].index(volume), "emptyDir", "sizeLimit"), size


def shm_exceeds_memory(plan: Plan) -> Findings:
    """What is in /dev/shm counts against the memory limit, so the container is killed before a larger one is full."""

    def oversized(unit: Unit, group: PodGroup) -> Faults:
        chosen = group.origin or plan.infra.get(("resources", unit.role, group.role, "shm"))
        limit = chosen and dig(group.main, "resources.limits.memory")
        if limit and (shm := shared_memory(group)) and amount(shm[1]) > amount(limit) >= _LEAST_MEMORY:
            message = f"/dev/shm ({shm[1]}) is larger than the memory limit ({limit}) that it counts against"
            other = ((*MAIN, "resources", "limits", "memory"),)
            yield Fault(shm[0], message, f"Keep it well below {limit}, or raise the limit.", other, severity="warning")

    return in_pods(plan, oversized)


RULES = (
    request_exceeds_limit,
    invalid_resource,
    claim_undeclared,
    claim_unused,
    claim_template_external,
    shm_exceeds_memory,
)
