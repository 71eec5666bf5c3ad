"""What the pods name and the run does not bring: volumes, Secrets, accounts, claims and device classes."""

from collections.abc import Iterator

from tao_apply.errors import Forbidden
from tao_apply.kube import together
from tao_apply.needs import Need, needs_of
from tao_apply.pod_sets import PodSet
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.quantities import asked, gpus_in
from tao_apply.resources import Resource, dig

_CHANNELS = "compute-domain-default-channel.nvidia.com"


def _fix(need: Need, namespace: str) -> str:
    if need.kind == "Namespace":
        return f"Run `kubectl create namespace {namespace}`, or correct `namespace` in the infra file."
    if need.kind != "Secret":
        return f"Create it in namespace {namespace}, or correct its name in the infra file."
    if need.use == "pull":
        return f"For nvcr.io, set NGC_KEY and run `tao-apply secret pull {need.name} -n {namespace}`."
    return f"Export the value{'' if need.key else 's'}, and run `tao-apply secret run SOURCE`."


def _mounts(pods: PodSet, claim: str) -> list[bool]:
    """Whether each mount of the claim can write."""
    sources = {one.get("name"): one.get("persistentVolumeClaim") or {} for one in pods.spec.get("volumes") or ()}
    return [
        not (mount.get("readOnly") or sources[mount["name"]].get("readOnly"))
        for container in pods.containers
        for mount in container.get("volumeMounts") or ()
        if dig(sources.get(mount.get("name")), "claimName") == claim
    ]


def _volume(scene: Scene, claim: Resource) -> Iterator[Finding]:
    modes = claim.at("status.accessModes") or claim.at("spec.accessModes", ())
    users = [pods for pods in scene.together if _mounts(pods, claim.name)]
    count, writes = sum(pods.size for pods in users), any(any(_mounts(pods, claim.name)) for pods in users)
    if claim.deleted or claim.at("status.phase") == "Lost":
        yield error("references", f"{claim} is lost or being deleted", "Restore its volume, or name another claim.")
    elif claim.at("status.phase") == "Pending":
        fix = f"Unless its class binds on first use, see `kubectl describe pvc {claim.name} -n {claim.namespace}`."
        yield warning("references", f"{claim} is not bound yet", fix)
    if "ReadWriteMany" in modes or ("ReadOnlyMany" in modes and not writes):
        return
    fix = "Use a ReadWriteMany claim."
    if set(modes) == {"ReadOnlyMany"}:
        yield error("references", f"{claim} is ReadOnlyMany, and the run writes to it", fix)
    elif count > 1:
        # Pods without GPUs may well share a node, as they do on kind or minikube.
        apart = "ReadWriteOncePod" in modes or any(gpus_in(asked(pods.spec)) for pods in users)
        message = f"{claim} is {'/'.join(modes)}, and {count} pods mount it; those on other nodes would never start"
        yield (error if apart else warning)("references", message, fix)


def check(scene: Scene) -> Iterator[Finding]:
    def fetch(name: tuple[str, str]) -> Resource | Forbidden | None:
        try:
            return scene.kube.get(*name)
        except Forbidden as refusal:
            return refusal

    namespace = scene.kube.namespace
    generated = {made.at("spec.channel.resourceClaimTemplate.name") for made in scene.objects}
    needs = [Need("Namespace", namespace), *needs_of(scene.sets)]
    needs = [
        need
        for need in needs
        if not scene.brings(need.kind, need.name)
        and not (need.kind == "ResourceClaimTemplate" and need.name in generated)
    ]
    names = list(dict.fromkeys((need.kind, need.name) for need in needs))
    found = dict(zip(names, together(fetch, names), strict=True))
    for need in needs:
        made, label = found[need.kind, need.name], f"{need.kind}/{need.name}"
        if isinstance(made, Forbidden):
            if need.kind != "Namespace" and need.name != "default":
                yield warning("references", f"{label} was not checked, as you may not read it", made.fix)
        elif made is None:
            if found["Namespace", namespace] or need.name != "default":
                yield error("references", f"{label} does not exist", _fix(need, namespace))
        elif need.key and need.key not in made.at("data", {}) | made.at("binaryData", {}):
            yield error("references", f"{label} has no key `{need.key}`", _fix(need, namespace))
        elif need.use == "pull" and "docker" not in made.at("type", ""):
            yield error("references", f"{label} is not a pull Secret", f"Delete it. {_fix(need, namespace)}")
        elif need.kind == "PersistentVolumeClaim":
            yield from _volume(scene, made)


def devices(scene: Scene) -> Iterator[Finding]:
    classes = {_CHANNELS for made in scene.objects if made.kind == "ComputeDomain"}
    for made in scene.objects:
        for request in made.at("spec.spec.devices.requests", ()):
            classes.add(request.get("exactly", request).get("deviceClassName"))
    present = {one.name for one in scene.kube.find("DeviceClass")} if classes else set()
    for name in sorted(filter(None, classes - present)):
        fix = (
            f"Install its DRA driver, or correct the profile. The cluster has: {', '.join(sorted(present)) or 'none'}."
        )
        yield error("devices", f"DeviceClass/{name} does not exist", fix)
