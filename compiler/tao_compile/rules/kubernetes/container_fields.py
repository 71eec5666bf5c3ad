"""What the API server requires of a container's fields, beyond their types."""

import re

from tao_compile.rules.kubernetes.faults import Fault, Faults
from tao_compile.rules.kubernetes.forms import (
    DATA_KEY,
    DNS_LABEL,
    GIVEN,
    LABEL_KEY,
    NO_BACKSTEP,
    PORT,
    PORT_NAME,
    RELATIVE,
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
from tao_compile.values import Json, KeyPath, dig

METADATA_FIELDS = ("metadata.name", "metadata.namespace", "metadata.uid")
_POD_FIELDS = ("spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_DIVISORS = {"1", "1m", *(f"1{unit}" for unit in "kMGTPE"), *(f"1{unit}i" for unit in "KMGTPE")}
PULL_POLICY = one_of("Always", "IfNotPresent", "Never")


def field_reference(*fields: str) -> Shape:
    def holds(path: str) -> bool:
        entry = re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path)
        return bool(
            LABEL_KEY.holds(entry[2] if entry[1] == "labels" else entry[2].lower()) if entry else path in fields
        )

    known = one_of(*fields, "metadata.labels['KEY']", "metadata.annotations['KEY']")
    return {"fieldPath": known._replace(holds=holds), "apiVersion": one_of("v1")}


def _divides(reference: Json) -> bool:
    divisor = str(reference["divisor"])
    return divisor == "0" or divisor in ({"1", "1m"} if reference["resource"].endswith("cpu") else _DIVISORS - {"1m"})


RESOURCE_REFERENCE: Shape = {
    "resource": matching(
        r"(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)", 253, "like `limits.cpu` or `requests.memory`"
    ),
    WHOLE: [forbids("divisor", lambda data: not _divides(data), "must be one unit, such as 1m for CPU or 1Mi")],
}
_KEY_REFERENCE: Shape = {"name": SUBDOMAIN, "key": DATA_KEY, WHOLE: [needs("name")]}
_OBJECT_REFERENCE: Shape = {"name": SUBDOMAIN, WHOLE: [needs("name")]}
_VARIABLE_NAME = matching("[ -<>-~]+", 2**20, "printable ASCII without `=`")
_VALUE_FROM: Shape = {
    "fieldRef": field_reference(*METADATA_FIELDS, *_POD_FIELDS, "status.podIP", "status.podIPs"),
    "resourceFieldRef": RESOURCE_REFERENCE,
    "secretKeyRef": _KEY_REFERENCE,
    "configMapKeyRef": _KEY_REFERENCE,
    WHOLE: [single("`valueFrom`")],
}
_TARGET = Form(
    lambda port: (PORT_NAME if type(port) is str else PORT).holds(port), "a port's name, or a number from 1 to 65535"
)
_HANDLERS: Shape = {
    "exec": {WHOLE: [needs("command")]},
    "httpGet": {
        "port": _TARGET,
        "scheme": one_of("HTTP", "HTTPS"),
        "httpHeaders": {"name": matching("[-A-Za-z0-9]+", 2**20, "letters, digits and `-`")},
    },
    "tcpSocket": {"port": _TARGET},
    "grpc": {"port": PORT},
    "sleep": {"seconds": between(0)},
}
_TIMINGS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
_PROBE: Shape = {
    **_HANDLERS,
    **dict.fromkeys(_TIMINGS, between(0)),
    "terminationGracePeriodSeconds": between(1),
    WHOLE: [single("the probe", "exec", "httpGet", "tcpSocket", "grpc")],
}
_HOOK: Shape = {**_HANDLERS, WHOLE: [single("the hook", "exec", "httpGet", "tcpSocket", "sleep")]}


def _local_profile(profile: Json, path: KeyPath) -> Faults:
    if ("localhostProfile" in profile) != (profile["type"] == "Localhost"):
        message = "`localhostProfile` and `type: Localhost` need each other"
        yield Fault((*path, "type"), message, "Set both, or neither.")


_PROFILE_TYPE = one_of("RuntimeDefault", "Unconfined", "Localhost", default=False)
SECURITY: Shape = {
    "runAsUser": between(0),
    "runAsGroup": between(0),
    "seccompProfile": {"type": _PROFILE_TYPE, "localhostProfile": RELATIVE, WHOLE: [_local_profile]},
    "appArmorProfile": {
        "type": _PROFILE_TYPE,
        "localhostProfile": matching(r"\S(.*\S)?", 4095, "a name with no space around it"),
        WHOLE: [_local_profile],
    },
    WHOLE: [never("windowsOptions", "is for Windows nodes, which run neither TAO nor Ray")],
}


def _escalates(context: Json) -> bool:
    privileged = context.get("privileged") or "CAP_SYS_ADMIN" in dig(context, "capabilities.add", ())
    return privileged and not context["allowPrivilegeEscalation"]


def _across_fields(container: Json, path: KeyPath) -> Faults:
    for probe in ("livenessProbe", "startupProbe"):
        if probe in container and container[probe].get("successThreshold", 1) > 1:
            yield Fault((*path, probe, "successThreshold"), f"a `{probe}` must succeed at once", "Set it to 1.")
    for index, mount in enumerate(container.get("volumeMounts", ())):
        if mount.get("mountPropagation") == "Bidirectional" and not dig(container, "securityContext.privileged"):
            at = (*path, "volumeMounts", index, "mountPropagation")
            yield Fault(at, "only a privileged container may mount `Bidirectional`", "Use `HostToContainer`.")
    if len(path) > 1 and path[1] == "initContainers" and container.get("restartPolicy") != "Always":
        for field in container.keys() & {*_PROBES, "lifecycle"}:
            fix = "Remove it, or make the container a sidecar with `restartPolicy: Always`."
            yield Fault((*path, field), f"an init container cannot have a `{field}`", fix)


def _not_plainly_read_only(mount: Json) -> bool:
    plain = mount.get("readOnly") and mount.get("mountPropagation", "None") == "None"
    return mount["recursiveReadOnly"] != "Disabled" and not plain


CONTAINER: Shape = {
    "name": DNS_LABEL,
    "image": optional(matching(r"\S+", 2**20, "an image reference without spaces")),
    "imagePullPolicy": PULL_POLICY,
    "terminationMessagePolicy": one_of("File", "FallbackToLogsOnError"),
    "ports": {
        "containerPort": PORT,
        "hostPort": optional(PORT),
        "name": optional(PORT_NAME),
        "protocol": one_of("TCP", "UDP", "SCTP"),
    },
    "env": {
        "name": _VARIABLE_NAME,
        "valueFrom": _VALUE_FROM,
        WHOLE: [forbids("valueFrom", lambda entry: entry.get("value"), "cannot go with `value`")],
    },
    "envFrom": {
        "prefix": optional(_VARIABLE_NAME),
        "secretRef": _OBJECT_REFERENCE,
        "configMapRef": _OBJECT_REFERENCE,
        WHOLE: [single("an `envFrom` entry", "secretRef", "configMapRef")],
    },
    "volumeMounts": {
        "mountPath": GIVEN,
        "subPath": RELATIVE,
        "subPathExpr": RELATIVE,
        "mountPropagation": one_of("None", "HostToContainer", "Bidirectional", default=False),
        "recursiveReadOnly": one_of("Disabled", "IfPossible", "Enabled", default=False),
        WHOLE: [
            forbids("subPathExpr", lambda mount: mount["subPathExpr"] and mount.get("subPath"), "excludes `subPath`"),
            forbids("recursiveReadOnly", _not_plainly_read_only, "needs `readOnly: true` and no propagation"),
        ],
    },
    "volumeDevices": {"devicePath": NO_BACKSTEP},
    "resizePolicy": {
        "resourceName": one_of("cpu", "memory", default=False),
        "restartPolicy": one_of("NotRequired", "RestartContainer", default=False),
    },
    "securityContext": {
        **SECURITY,
        "procMount": one_of("Default", "Unmasked", default=False),
        WHOLE: [*SECURITY[WHOLE], forbids("allowPrivilegeEscalation", _escalates, "cannot be false when privileged")],
    },
    "lifecycle": {"postStart": _HOOK, "preStop": _HOOK},
    **dict.fromkeys(_PROBES, _PROBE),
    "readinessProbe": {
        **_PROBE,
        WHOLE: [*_PROBE[WHOLE], never("terminationGracePeriodSeconds", "is not for a readiness probe")],
    },
    WHOLE: [_across_fields],
}
