"""Names, labels and annotations."""

from collections.abc import Iterator

from tao_compile.diagnostics import Span
from tao_compile.model.schema import schema
from tao_compile.names import LABEL, RAY_CLUSTER, dns_name
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import Fault, Faults, containers, in_pods, metadata, pod_kinds
from tao_compile.rules.kubernetes.forms import DNS_LABEL, LABEL_KEY, SUBDOMAIN, check_form, check_labels
from tao_compile.rules.places import metadata_span, pod_span
from tao_compile.values import KeyPath, dig

_ANNOTATION_BYTES = 256 * 1024
_JOB_LABELS = {"job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid"}
_SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_RERUNS = {
    "argocd.argoproj.io/hook": "Argo CD runs a hook again at every sync",
    "helm.sh/hook": "Helm and Argo CD run a hook again at every upgrade or sync",
    "kustomize.toolkit.fluxcd.io/force": "Flux deletes a forced object and makes it again",
    _SYNC_OPTIONS: "with `Force` or `Replace`, Argo CD makes the object again at a sync",
}


def _check_annotations(annotations: dict[str, str], path: KeyPath) -> Faults:
    for key in annotations:
        yield from check_form(LABEL_KEY, key.lower(), (*path, key), "an annotation's key", of_key=True)
    size = len("".join((*annotations, *annotations.values())).encode(errors="replace"))
    if size > _ANNOTATION_BYTES:
        largest = max(annotations, key=lambda key: len(annotations[key]))
        message = f"annotations are past the limit of {_ANNOTATION_BYTES >> 10} KiB for one object"
        yield Fault((*path, largest), message, "Keep long text in a file on a volume.", of_key=True)


def _in_template(unit: Unit, group: PodGroup) -> Faults:
    labels = metadata(group, "labels")
    own = {key: value for key, value in labels.items() if unit.labels.get(key) != value}
    yield from check_labels(own, ("metadata", "labels"))
    yield from _check_annotations(metadata(group, "annotations"), ("metadata", "annotations"))
    yield from check_labels(group.template["spec"].get("nodeSelector", {}), ("spec", "nodeSelector"))
    for key in metadata(group, "annotations") if unit.kind == "Pod" else ():  # these are the object's own
        if not schema("infra").accepts({"annotations": {key: ""}}):
            message = "Kustomize fails on a Pod's annotation whose key is like a number, a boolean or null"
            yield Fault(("metadata", "annotations", key), message, "Rename it.", of_key=True)
    for key in sorted(own.keys() & _JOB_LABELS) if unit.kind in ("Job", "JobSet") else ():
        yield Fault(("metadata", "labels", key), f"`{key}` is the Job controller's label", "Rename it.", of_key=True)


def _unit_span(plan: Plan, unit: Unit, fault: Fault) -> Span:
    field, key = fault.path
    value = getattr(unit, field)[key]
    settings = (name for name in ("priority", "scheduler.queue") if plan.infra.get(name) == value)
    return metadata_span(plan, unit, field, key, of_key=fault.of_key) or plan.infra.span(next(settings, ()))


def invalid_label(plan: Plan) -> Findings:
    """A label, a node selector or an annotation has a key or a value that Kubernetes refuses.

    A label's value is at most 63 letters, digits, `-`, `_` and `.`, so a model's name such as `org/model` is not one.
    Annotations take any text, up to 256 KiB for one object.
    """
    for unit in plan.units:
        faults = [
            *check_labels(dict(unit.labels), ("labels",)),
            *_check_annotations(dict(unit.annotations), ("annotations",)),
        ]
        for key in sorted(unit.labels.keys() & _JOB_LABELS) if unit.kind in ("Job", "JobSet") else ():
            faults.append(Fault(("labels", key), f"`{key}` is the Job controller's label", "Rename it.", of_key=True))
        for fault in faults:
            yield Finding(fault.message, fault.fix, (_unit_span(plan, unit, fault),))
    yield from in_pods(plan, _in_template)


def _has_service(unit: Unit) -> bool:
    has_ports = any(container.get("ports") for _, container in containers(unit.groups[0]))
    return has_ports and bool(dig(dict(unit.settings), "selector.matchLabels"))


def invalid_name(plan: Plan) -> Findings:
    """A long-lived object keeps its exact name, so the name must suit Kubernetes and the operator.

    The API server stores a RayCluster whose name is past 53 characters, or does not start with a letter, and KubeRay
    then never starts it. A Deployment's Service has the Deployment's name. Names of runs are cut to fit.
    """
    for unit in plan.units:
        if unit.kind == "RayCluster" or (unit.kind == "Deployment" and _has_service(unit)):
            what, limit = ("a RayCluster", RAY_CLUSTER) if unit.is_ray else ("a Service", LABEL)
            if DNS_LABEL.holds(unit.name) and unit.name[0].isalpha() and len(unit.name) <= limit:
                continue
            message = f"{what}'s name is at most {limit} lower-case letters, digits and inner `-`, from a letter on"
            message += f"; this one has {len(unit.name)}" if len(unit.name) > limit else ""
        elif unit.kind == "Deployment" and not SUBDOMAIN.holds(unit.name):
            message, limit = f"a Deployment's name must be {SUBDOMAIN.expected}", LABEL
        else:
            continue
        yield Finding(message, f"Use `{dns_name(unit.name, limit)}`.", (plan.infra.span((*unit.origin, "name")),))


def duplicate_name(plan: Plan) -> Findings:
    """Two clusters, or two Deployments, of one name are one object: the later one overwrites the earlier."""
    first: dict[tuple[str, str], Unit] = {}
    for unit in plan.units:
        other = first.setdefault((unit.kind, unit.name), unit)
        if other is not unit and unit.kind in ("RayCluster", "Deployment"):
            places = plan.infra.places((*unit.origin, "name"), (*other.origin, "name"))
            yield Finding(f"two {unit.kind}s are named `{unit.name}`", "Rename one of them.", places)


def _reruns(annotations: dict[str, str]) -> Iterator[str]:
    for key in _RERUNS:
        value = annotations.get(key, "").lower().replace(" ", "")
        if key == _SYNC_OPTIONS:
            value = ",".join({"force=true", "replace=true"} & set(value.split(",")))
        if value not in ("", "skip", "disabled", "false"):
            yield key


def rerun_annotation(plan: Plan) -> Findings:
    """Force, Replace and hook annotations let a sync that has nothing to do with a run kill it and train again."""
    fix = "Remove it. To run the same thing again, raise `attempt`."
    for unit in plan.units:
        for key in _reruns(dict(unit.annotations)) if unit.annotations and unit.kind != "Deployment" else ():
            yield Finding(_RERUNS[key], fix, (metadata_span(plan, unit, "annotations", key) or plan.infra.origin,))
    for unit, group in pod_kinds(plan):
        for key in _reruns(metadata(group, "annotations")) if unit.kind == "Pod" else ():
            yield Finding(_RERUNS[key], fix, (pod_span(plan, group, ("metadata", "annotations", key)),))


RULES = (invalid_label, invalid_name, duplicate_name, rerun_annotation)
