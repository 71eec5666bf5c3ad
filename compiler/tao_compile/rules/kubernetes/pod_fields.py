"""What the API server requires of a pod's own fields, beyond their types."""

from tao_compile.rules.kubernetes.container_fields import CONTAINER, SECURITY
from tao_compile.rules.kubernetes.faults import Fault, Faults
from tao_compile.rules.kubernetes.forms import (
    ADDRESS,
    DNS_LABEL,
    LABEL_KEY,
    SUBDOMAIN,
    WHOLE,
    Form,
    Shape,
    between,
    forbids,
    matching,
    needs,
    never,
    one_of,
    optional,
    single,
)
from tao_compile.rules.kubernetes.selector_fields import AFFINITY, SPREAD, TOLERATION
from tao_compile.rules.kubernetes.volume_fields import VOLUME
from tao_compile.values import Json, KeyPath, dig

_NAME = optional(SUBDOMAIN)
_SYSCTL_PART = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_SERVERS_OWN = {
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
}
_HOST_SYSCTLS = {"hostNetwork": ("net.",), "hostIPC": ("kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.")}
_FROM_CLASSES = {
    "priority": "priorityClassName",
    "preemptionPolicy": "priorityClassName",
    "overhead": "runtimeClassName",
}


def _servers_own(metadata: Json, path: KeyPath) -> Faults:
    for field in sorted(metadata.keys() & _SERVERS_OWN):
        yield Fault((*path, field), f"`{field}` is the server's to set", "Remove it.", of_key=True)


def _from_classes(spec: Json, path: KeyPath) -> Faults:
    for field, source in _FROM_CLASSES.items():
        if spec.get(field) not in (None, 0, {}, "PreemptLowerPriority") and not spec.get(source):
            message = f"`{field}` comes from the pod's class, and the server refuses any other value"
            yield Fault((*path, field), message, f"Remove it, and set `{source}`.", of_key=True)


def _of_containers(spec: Json, path: KeyPath) -> Faults:
    """What a container may do depends on its pod."""
    grace = spec.get("terminationGracePeriodSeconds", 30)
    for field in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(field, ())):
            at = (*path, field, index)
            for position, port in enumerate(container.get("ports", ()) if spec.get("hostNetwork") else ()):
                if port.get("hostPort", 0) not in (0, port["containerPort"]):
                    message = "on the host's network, `hostPort` must equal `containerPort`"
                    yield Fault((*at, "ports", position, "hostPort"), message, "Remove it.")
            for hook, handler in container.get("lifecycle", {}).items():
                if dig(handler, "sleep.seconds", 0) > max(grace, 0):
                    message = f"the hook sleeps for longer than the pod's grace period of {grace} s"
                    fix = "Shorten it, or raise `terminationGracePeriodSeconds`."
                    yield Fault((*at, "lifecycle", hook, "sleep", "seconds"), message, fix)
            if dig(container, "securityContext.procMount") == "Unmasked" and spec.get("hostUsers", True):
                message = "`procMount: Unmasked` needs `hostUsers: false`"
                yield Fault((*at, "securityContext", "procMount"), message, "Remove it, or set that.")
            for position, policy in enumerate(container.get("resizePolicy", ())):
                sidecar = container.get("restartPolicy") == "Always"
                restarts = spec.get("restartPolicy") != "Never" and (field == "containers" or sidecar)
                if policy["restartPolicy"] == "RestartContainer" and not restarts:
                    message = "this container never restarts, so a resize cannot restart it"
                    yield Fault((*at, "resizePolicy", position, "restartPolicy"), message, "Use `NotRequired`.")


def _own_sysctls(spec: Json, path: KeyPath) -> Faults:
    for index, sysctl in enumerate(dig(spec, "securityContext.sysctls", ())):
        for field, prefixes in _HOST_SYSCTLS.items():
            if spec.get(field) and sysctl["name"].replace("/", ".").startswith(prefixes):
                at = (*path, "securityContext", "sysctls", index, "name")
                yield Fault(at, f"with `{field}`, this sysctl is the node's own", "Remove it.", ((*path, field),))


def _shares_with_host(spec: Json) -> bool:
    return not spec["hostUsers"] and any(spec.get(field) for field in ("hostNetwork", "hostPID", "hostIPC"))


def _lacks_servers(spec: Json) -> bool:
    return spec["dnsPolicy"] == "None" and not dig(spec, "dnsConfig.nameservers")


POD: Shape = {
    "metadata": {
        "finalizers": Form(lambda name: "/" in name and LABEL_KEY.holds(name), "a name such as `example.com/keep`"),
        "generateName": optional(SUBDOMAIN._replace(holds=lambda name: SUBDOMAIN.holds(name.removesuffix("-")))),
        WHOLE: [_servers_own],
    },
    "spec": {
        "containers": CONTAINER,
        "initContainers": CONTAINER,
        "volumes": VOLUME,
        "affinity": AFFINITY,
        "tolerations": TOLERATION,
        "topologySpreadConstraints": SPREAD,
        "activeDeadlineSeconds": between(1),
        "restartPolicy": one_of("Always", "OnFailure", "Never"),
        "dnsPolicy": one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        "preemptionPolicy": one_of("PreemptLowerPriority", "Never", default=False),
        "hostname": optional(DNS_LABEL),
        "subdomain": optional(DNS_LABEL),
        **dict.fromkeys(("serviceAccount", "serviceAccountName", "nodeName", "priorityClassName"), _NAME),
        "schedulerName": _NAME,
        "runtimeClassName": SUBDOMAIN,
        "os": {"name": one_of("linux", default=False)},
        "hostAliases": {"ip": ADDRESS, "hostnames": SUBDOMAIN},
        "readinessGates": {"conditionType": LABEL_KEY},
        "schedulingGates": {"name": LABEL_KEY},
        "imagePullSecrets": {"name": SUBDOMAIN, WHOLE: [needs("name")]},
        "dnsConfig": {
            "nameservers": ADDRESS,
            "searches": Form(
                lambda name: name == "." or SUBDOMAIN.holds(name.removesuffix(".").replace("_", "a")), "a DNS name"
            ),
            "options": {WHOLE: [needs("name")]},
            WHOLE: [
                forbids("nameservers", lambda dns: len(dns["nameservers"]) > 3, "holds at most 3 servers"),
                forbids("searches", lambda dns: len(dns["searches"]) > 32, "holds at most 32 names"),
            ],
        },
        "resourceClaims": {
            "name": DNS_LABEL,
            "resourceClaimName": SUBDOMAIN,
            "resourceClaimTemplateName": SUBDOMAIN,
            WHOLE: [single("the claim", "resourceClaimName", "resourceClaimTemplateName", "source")],
        },
        "securityContext": {
            **SECURITY,
            "fsGroup": between(0),
            "supplementalGroups": between(0),
            "fsGroupChangePolicy": one_of("Always", "OnRootMismatch", default=False),
            "supplementalGroupsPolicy": one_of("Merge", "Strict", default=False),
            "seLinuxChangePolicy": one_of("Recursive", "MountOption", default=False),
            "sysctls": {"name": matching(f"({_SYSCTL_PART}[./])*{_SYSCTL_PART}", 253, "like `net.core.somaxconn`")},
        },
        WHOLE: [
            needs("containers"),
            never("ephemeralContainers", "can only be added to a running pod"),
            forbids("dnsPolicy", _lacks_servers, "is `None`, which needs `dnsConfig.nameservers`"),
            forbids("hostUsers", _shares_with_host, "cannot be false with `hostNetwork`, `hostPID` or `hostIPC`"),
            forbids("hostPID", lambda spec: spec["hostPID"] and spec.get("shareProcessNamespace"), "excludes sharing"),
            forbids("nodeName", lambda spec: spec["nodeName"] and spec.get("schedulingGates"), "excludes gates"),
            _from_classes,
            _of_containers,
            _own_sysctls,
        ],
    },
}
