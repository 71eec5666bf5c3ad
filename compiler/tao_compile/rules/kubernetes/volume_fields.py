"""What the API server requires of a pod's volumes, beyond their types."""

from tao_compile.model.quantity import amount
from tao_compile.rules.kubernetes.container_fields import (
    METADATA_FIELDS,
    PULL_POLICY,
    RESOURCE_REFERENCE,
    field_reference,
)
from tao_compile.rules.kubernetes.faults import Fault, Faults
from tao_compile.rules.kubernetes.forms import (
    DNS_LABEL,
    NO_BACKSTEP,
    RELATIVE,
    SUBDOMAIN,
    WHOLE,
    Form,
    Shape,
    between,
    check_labels,
    forbids,
    needs,
    one_of,
    optional,
    single,
)
from tao_compile.rules.kubernetes.selector_fields import LABEL_SELECTOR
from tao_compile.values import Json, KeyPath, dig

_MODE = Form(lambda mode: 0 <= mode <= 0o777, "a file mode from 0 to 0777", lambda _: "Write it in octal, as 0644.")
_FILE = RELATIVE._replace(holds=lambda path: RELATIVE.holds(path) and not path.startswith(".."))
_ITEMS: Shape = {"items": {"path": _FILE, "mode": _MODE}, "defaultMode": _MODE}
_NAMED_ITEMS: Shape = {**_ITEMS, WHOLE: [needs("name")]}
_DOWNWARD: Shape = {
    "defaultMode": _MODE,
    "items": {
        **_ITEMS["items"],
        "fieldRef": field_reference(*METADATA_FIELDS, "metadata.labels", "metadata.annotations"),
        "resourceFieldRef": {**RESOURCE_REFERENCE, WHOLE: [*RESOURCE_REFERENCE[WHOLE], needs("containerName")]},
        WHOLE: [single("the item", "fieldRef", "resourceFieldRef")],
    },
}
_HOST_TYPES = ("DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")
_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")


def _claim(spec: Json, path: KeyPath) -> Faults:
    if amount(dig(spec, "resources.requests.storage", 0)) <= 0:
        at = (*path, "resources", "requests", "storage")
        yield Fault(at, "the claim asks for no storage", "Set `resources.requests.storage`.")


def _claim_metadata(metadata: Json, path: KeyPath) -> Faults:
    yield from check_labels(metadata.get("labels", {}), (*path, "labels"))
    yield from check_labels(dict.fromkeys(metadata.get("annotations", ()), ""), (*path, "annotations"))
    for field in sorted(metadata.keys() - {"labels", "annotations"}):
        yield Fault((*path, field), f"a claim template cannot set `{field}`", "Remove it.", of_key=True)


def _one_file_each(projected: Json, path: KeyPath) -> Faults:
    seen = set()
    for index, source in enumerate(projected.get("sources", ())):
        for kind, projection in source.items():
            for position, item in enumerate(projection.get("items", ())):
                if item["path"] in seen:
                    at = (*path, "sources", index, kind, "items", position, "path")
                    yield Fault(at, "two items are projected to one file", "Choose another path.")
                seen.add(item["path"])


def _shares_access(spec: Json) -> bool:
    return "ReadWriteOncePod" in spec["accessModes"] and len(set(spec["accessModes"])) > 1


def _lacks_group(source: Json) -> bool:
    return source["kind"] != "PersistentVolumeClaim" and not source.get("apiGroup")


_DATA_SOURCE: Shape = {
    "apiGroup": optional(SUBDOMAIN),
    WHOLE: [needs("name"), forbids("kind", _lacks_group, "needs an `apiGroup`, unless it is PersistentVolumeClaim")],
}
VOLUME: Shape = {
    "name": DNS_LABEL,
    "configMap": _NAMED_ITEMS,
    "secret": {**_ITEMS, WHOLE: [needs("secretName")]},
    "downwardAPI": _DOWNWARD,
    "persistentVolumeClaim": {"claimName": SUBDOMAIN},
    "hostPath": {
        "path": NO_BACKSTEP,
        "type": one_of(*_HOST_TYPES),
    },
    "nfs": {"path": Form(lambda path: path.startswith("/"), "an absolute path")},
    "csi": {
        "driver": Form(lambda name: len(name) <= 63 and SUBDOMAIN.holds(name.lower()), "a driver's DNS name"),
        "nodePublishSecretRef": {"name": SUBDOMAIN, WHOLE: [needs("name")]},
    },
    "image": {"pullPolicy": PULL_POLICY, WHOLE: [needs("reference")]},
    "projected": {
        "defaultMode": _MODE,
        "sources": {
            "configMap": _NAMED_ITEMS,
            "secret": _NAMED_ITEMS,
            "downwardAPI": _DOWNWARD,
            "serviceAccountToken": {"path": _FILE, "expirationSeconds": between(600, 2**32)},
            WHOLE: [single("a projected source", required=False)],
        },
        WHOLE: [_one_file_each],
    },
    "ephemeral": {
        "volumeClaimTemplate": {
            "metadata": {WHOLE: [_claim_metadata]},
            "spec": {
                "accessModes": one_of(*_ACCESS_MODES, default=False),
                "volumeMode": one_of("Filesystem", "Block", default=False),
                "storageClassName": SUBDOMAIN._replace(holds=lambda name: not name or SUBDOMAIN.holds(name)),
                "selector": LABEL_SELECTOR,
                "dataSource": _DATA_SOURCE,
                "dataSourceRef": _DATA_SOURCE,
                WHOLE: [
                    needs("accessModes"),
                    _claim,
                    forbids("accessModes", _shares_access, "cannot hold `ReadWriteOncePod` with another mode"),
                ],
            },
        },
        WHOLE: [needs("volumeClaimTemplate")],
    },
    WHOLE: [single("the volume", required=False)],
}
