"""What Kubernetes requires of a Pod, but does not check in a template inside a custom resource."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import itemgetter
from typing import Any

from tao_compile.diagnostics.hints import choose
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import MAIN, Fault, Faults, containers, in_pods, pod_kinds
from tao_compile.rules.kubernetes.forms import faults_in
from tao_compile.rules.kubernetes.pod_fields import POD
from tao_compile.rules.places import place_for, pod_span
from tao_compile.values import Json, KeyPath, dig

_name = itemgetter("name")
# What must differ between the items of each list.
_Unique = dict[str, tuple[str, Callable[[Any], Hashable]]]
_IN_POD: _Unique = {
    "volumes": ("name", _name),
    "resourceClaims": ("name", _name),
    "schedulingGates": ("name", _name),
    "imagePullSecrets": ("name", lambda secret: secret.get("name")),
    "hostAliases": ("ip", itemgetter("ip")),
    "topologySpreadConstraints": ("topologyKey", itemgetter("topologyKey", "whenUnsatisfiable")),
}
_IN_CONTAINER: _Unique = {
    "env": ("name", _name),
    "volumeMounts": ("mountPath", lambda mount: mount["mountPath"].rstrip("/")),
    "volumeDevices": ("devicePath", itemgetter("devicePath")),
    "ports": ("containerPort", lambda port: (port["containerPort"], port.get("protocol") or "TCP")),
    "resizePolicy": ("resourceName", itemgetter("resourceName")),
}


def image_missing(plan: Plan) -> Findings:
    """Every container needs an image. The infra file's `image` goes to each one that names none."""
    for _, group in pod_kinds(plan):
        for path, container in containers(group):
            if "image" not in container:
                yield Finding("no image is set", "Add `image:` to the infra file.", (place_for(plan.infra, "image"),))
            elif not container["image"]:
                at = pod_span(plan, group, (*path, "image"))
                yield Finding("the image is empty", "Name an image, or remove the key to get the infra's.", (at,))


def _unpinned(unit: Unit, group: PodGroup) -> Faults:
    image = group.main.get("image", "") if group.gpus and group.role != "service" else ""
    name, colon, tag = image.rpartition("/")[2].partition(":")
    if name and (not colon or tag == "latest"):
        message = "this image is `latest`, so pods that start at different times may run different code"
        yield Fault((*MAIN, "image"), message, "Name a release's tag, or a digest: `@sha256:...`.", severity="warning")


def image_not_pinned(plan: Plan) -> Findings:
    """With the tag `latest`, or none, each pod pulls whatever is newest, which may not be what was reviewed.

    Other tags can move too, but only the registry knows that.
    """
    return in_pods(plan, _unpinned)


def invalid_pod_field(plan: Plan) -> Findings:
    """A value that the API server refuses in a Pod: a name, a port, a policy, a path, a selector, a toleration.

    The server does not look for these inside a RayJob. It stores the object, and the operator then fails to make pods.
    """
    return in_pods(plan, lambda _, group: faults_in(group.template, POD))


def _repeats(items: Iterable[tuple[KeyPath, Hashable]], what: str) -> Faults:
    first: dict[Hashable, KeyPath] = {}
    for path, identity in items:
        if first.setdefault(identity, path) != path:
            yield Fault(path, f"two {what} have the same `{path[-1]}`", "Keep one, or change it.", (first[identity],))


def _repeats_in(holder: Json, path: KeyPath, lists: _Unique) -> Faults:
    for field, (key, identity) in lists.items():
        items = holder.get(field, ())
        if len(items) > 1 and len(set(map(identity, items))) < len(items):
            listed = (((*path, field, index, key), identity(item)) for index, item in enumerate(items))
            yield from _repeats(listed, f"entries of `{field}`")


def _duplicates(unit: Unit, group: PodGroup) -> Faults:
    spec, host_ports = group.template["spec"], []
    on_node = "containerPort" if spec.get("hostNetwork") else "hostPort"
    yield from _repeats_in(spec, ("spec",), _IN_POD)
    yield from _repeats_in(spec.get("securityContext", {}), ("spec", "securityContext"), {"sysctls": ("name", _name)})
    yield from _repeats((((*path, "name"), one["name"]) for path, one in containers(group)), "containers")
    for path, container in containers(group):
        yield from _repeats_in(container, path, _IN_CONTAINER)
        yield from _repeats_in(container.get("resources", {}), (*path, "resources"), {"claims": ("name", _name)})
        ports = [((*path, "ports", index), port) for index, port in enumerate(container.get("ports", ()))]
        yield from _repeats((((*at, "name"), port["name"]) for at, port in ports if port.get("name")), "ports")
        if path[1] == "containers":
            host_ports += [
                ((*at, on_node), (port[on_node], port.get("protocol") or "TCP", port.get("hostIP")))
                for at, port in ports
                if port.get(on_node)
            ]
    yield from _repeats(host_ports, "ports on the node")


def duplicate_entry(plan: Plan) -> Findings:
    """A variable, volume, mount path, port, claim or container is listed twice. A server-side apply refuses that."""
    return in_pods(plan, _duplicates)


def _claims_twice(unit: Unit, group: PodGroup) -> Faults:
    first: dict[str, str] = {}
    for index, volume in enumerate(group.template["spec"].get("volumes", ())):
        claim = dig(volume, "persistentVolumeClaim.claimName")
        if claim and (other := first.setdefault(claim, volume["name"])) != volume["name"]:
            at = ("spec", "volumes", index, "persistentVolumeClaim", "claimName")
            fix = f"Remove this volume, and name `{other}` in its mounts. A mount can have `readOnly` and `subPath`."
            yield Fault(
                at, f"the pod already has the claim `{claim}`, as the volume `{other}`", fix, severity="warning"
            )


def claim_listed_twice(plan: Plan) -> Findings:
    """With one claim under two names in `volumes`, a pod can stay in ContainerCreating, and hold its GPUs.

    The `workspace` is a volume of every pod. It depends on the kubelet and the kind of volume, so this is a warning.
    """
    return in_pods(plan, _claims_twice)


def _added_containers(plan: Plan, group: PodGroup) -> Iterator[tuple[KeyPath, Json]]:
    """The entries of `podTemplate` that matched none of the pod's containers, as they were written."""
    for entry in plan.infra.get("podTemplate.spec.containers", ()) if group.role != "service" else ():
        for index, container in enumerate(group.template["spec"]["containers"]):
            if index and container in (entry, {"image": plan.infra.get("image")} | entry):
                yield ("spec", "containers", index, "name"), entry


def _has_nothing_to_run(entry: Json) -> bool:
    return not entry.keys() & {"image", "command", "args"}


def container_unknown(plan: Plan) -> Findings:
    """A `podTemplate` container whose name is not in the pod is added to it, and changes nothing in the first one.

    Without an image or a command of its own, it was meant to. `main` is the first container of every pod.
    """

    def unknown(unit: Unit, group: PodGroup) -> Faults:
        for path, entry in _added_containers(plan, group):
            if _has_nothing_to_run(entry):
                message = f"not every pod has a container `{entry['name']}`, so this adds one, with nothing to run"
                fix = "Name it `main`, `ray-head` or `ray-worker` to change that container; or give it an `image`."
                yield Fault(path, message, fix)

    return in_pods(plan, unknown)


def sidecar_blocks_job(plan: Plan) -> Findings:
    """A Job's pod ends when all its `containers` have, so one that keeps running holds the GPUs after training.

    An init container with `restartPolicy: Always` runs alongside too, and is stopped at the end. A container that has
    ports or probes is a server, and an error. Any other may end by itself, and is a warning.
    """

    def blocking(unit: Unit, group: PodGroup) -> Faults:
        for path, entry in _added_containers(plan, group) if unit.kind in ("Job", "JobSet") else ():
            if not _has_nothing_to_run(entry):
                message = f"the run does not end, or free its GPUs, until the container `{entry['name']}` does"
                fix = "Move it to `initContainers`, with `restartPolicy: Always`."
                serves = entry.keys() & {"ports", "livenessProbe", "readinessProbe"}
                yield Fault(path, message, fix, severity="error" if serves else "warning")

    return in_pods(plan, blocking)


def _unmatched_mounts(unit: Unit, group: PodGroup) -> Faults:
    volumes = {volume["name"]: volume for volume in group.template["spec"].get("volumes", ())}
    for path, container in containers(group):
        for field in ("volumeMounts", "volumeDevices"):
            for index, mount in enumerate(container.get(field, ())):
                at, volume = (*path, field, index, "name"), volumes.get(mount["name"])
                if volume is None:
                    fix = f"{choose(mount['name'], volumes)} Or add it to `volumes`."
                    yield Fault(at, f"the pod has no volume `{mount['name']}`", fix)
                elif field == "volumeDevices" and (
                    not volume.keys() & {"persistentVolumeClaim", "ephemeral"}
                    or mount["name"] in map(_name, container.get("volumeMounts", ()))
                ):
                    yield Fault(at, "a block device needs a claim that is not mounted too", "Use `volumeMounts`.")


def mount_without_volume(plan: Plan) -> Findings:
    """Each of a container's `volumeMounts` must name one of the pod's `volumes`."""
    return in_pods(plan, _unmatched_mounts)


def _restart_faults(unit: Unit, group: PodGroup) -> Faults:
    spec = group.template["spec"]
    policy, at = spec.get("restartPolicy") or "Always", ("spec", "restartPolicy")
    if unit.kind in ("Job", "JobSet") and policy == "Always":
        yield Fault(at, "a Job's pods must be able to end", "Use `restartPolicy: Never`, and `restarts` to try again.")
    elif unit.kind == "Deployment" and policy in ("Never", "OnFailure"):
        yield Fault(at, "a Deployment's pods must have `restartPolicy: Always`", "Remove it.")
    if unit.kind == "Deployment" and "activeDeadlineSeconds" in spec:
        yield Fault(("spec", "activeDeadlineSeconds"), "a Deployment's pods cannot have a deadline", "Remove it.")
    for path, container in containers(group):
        # Other policies, and any on an ordinary container, are alpha in 1.34: `feature-unavailable` judges those.
        if container.get("restartPolicy", "Always") not in ("Always", "OnFailure", "Never"):
            fix = "Write `Always` for a sidecar, or remove it."
            yield Fault((*path, "restartPolicy"), "this is not a container's restart policy", fix)


def restart_policy(plan: Plan) -> Findings:
    """A Job's pods must be able to end, and a Deployment's must always start again."""
    return in_pods(plan, _restart_faults)


def _host_dns(unit: Unit, group: PodGroup) -> Faults:
    spec = group.template["spec"]
    looks_up = (unit.is_ray and group.role == "worker") or (not unit.is_ray and group.pods > 1)
    if spec.get("hostNetwork") and looks_up and dig(spec, "dnsPolicy", "") in ("", "ClusterFirst", "Default"):
        message = "on the host's network these pods use the node's DNS, which knows neither the head nor rank 0"
        yield Fault(("spec", "hostNetwork"), message, "Set `dnsPolicy: ClusterFirstWithHostNet`.", severity="warning")


def host_network_dns(plan: Plan) -> Findings:
    """Pods with `hostNetwork` resolve Services only with `dnsPolicy: ClusterFirstWithHostNet`.

    `networking.hostNetwork` sets both. A few clusters serve Service names to their nodes, so this is a warning.
    """
    return in_pods(plan, _host_dns)


RULES = (
    image_missing,
    image_not_pinned,
    invalid_pod_field,
    duplicate_entry,
    claim_listed_twice,
    container_unknown,
    sidecar_blocks_job,
    mount_without_volume,
    restart_policy,
    host_network_dns,
)
