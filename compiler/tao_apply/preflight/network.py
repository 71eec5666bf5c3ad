"""What may keep a run's pods from finding each other. Enforcement is up to the network plug-in, so these warn."""

import contextlib
from collections.abc import Iterator, Sequence

from tao_apply.errors import Forbidden
from tao_apply.pod_sets import PodSet
from tao_apply.preflight.finding import Finding, Scene, warning
from tao_apply.preflight.selectors import selects
from tao_apply.resources import Json, Resource, dig

_DNS = 53
_INJECT = "sidecar.istio.io/inject"


def _labels(pods: PodSet) -> dict[str, str]:
    """With those that the controllers add."""
    made = pods.workload
    added = (
        {"ray.io/is-ray-node": "yes", "ray.io/cluster": made.name}
        if made.kind.startswith("Ray")
        else {"job-name": made.name}
    )
    return added | dict(dig(pods.template, "metadata.labels", {}))


def _admits(peer: Json, labels: dict[str, str], namespace: dict[str, str]) -> bool:
    return "ipBlock" in peer or (
        selects(peer.get("podSelector") or {}, labels) and selects(peer.get("namespaceSelector") or {}, namespace)
    )


def _blocked(
    policies: Sequence[Resource], pods: PodSet, peers: Sequence[PodSet], namespace: dict[str, str]
) -> Iterator[str]:
    for direction, side in (("Ingress", "from"), ("Egress", "to")):
        isolating = [
            one
            for one in policies
            if direction in one.at("spec.policyTypes", ()) and selects(one.at("spec.podSelector", {}), _labels(pods))
        ]
        rules = [rule for one in isolating for rule in one.at(f"spec.{direction.lower()}", ())]
        # NCCL and Ray pick their ports at random, so only a rule for all ports, or a range, will do.
        wide = [
            rule for rule in rules if any("port" not in port or "endPort" in port for port in rule.get("ports") or [{}])
        ]
        names = ", ".join(map(str, isolating))
        if isolating and not all(
            any(_admits(peer, _labels(other), namespace) for rule in wide for peer in rule.get(side) or [{}])
            for other in peers
        ):
            yield f"{names} may block {direction.lower()} between the pods of {pods.workload}"
        elif isolating and direction == "Egress":
            by_port = any(port.get("port") in (_DNS, "dns") for rule in rules for port in rule.get("ports") or ())
            if not by_port and not any(
                peer.keys() != {"podSelector"} for rule in wide for peer in rule.get(side) or [{}]
            ):
                yield f"{names} may keep the pods of {pods.workload} from DNS"


def check(scene: Scene) -> Iterator[Finding]:
    sets = [pods for pods in scene.together if not pods.spec.get("hostNetwork")]
    if sum(pods.size for pods in sets) < 2:
        return
    policies = scene.kube.find("NetworkPolicy")
    namespace = {"kubernetes.io/metadata.name": scene.kube.namespace}
    with contextlib.suppress(Forbidden):
        namespace |= dig(scene.kube.get("Namespace", scene.kube.namespace), "metadata.labels", {})
    in_mesh = namespace.get("istio-injection", "enabled" if "istio.io/rev" in namespace else "") == "enabled"
    if in_mesh and any(pods.mark(_INJECT) != "false" for pods in sets):
        message = "Istio adds its proxy to this namespace's pods, and it resets rendezvous connections"
        yield warning("network", message, f"Add `{_INJECT}: 'false'` to `labels` in the infra file.")
    for pods in sets:
        peers = [other for other in sets if other.workload is pods.workload]
        for problem in _blocked(policies, pods, peers, namespace) if sum(one.size for one in peers) > 1 else ():
            fix = "Add a NetworkPolicy that allows DNS, and all ports between pods labelled `tao-compile/role`."
            yield warning("network", f"{problem}, and so its rendezvous", fix)
