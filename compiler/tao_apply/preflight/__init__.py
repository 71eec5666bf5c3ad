"""Live checks, all in one pass. The number of calls depends on the run, never on the size of the cluster."""

from collections.abc import Callable, Iterable, Iterator

from tao_apply.choices import Choices
from tao_apply.console import say
from tao_apply.errors import Failure, Forbidden
from tao_apply.kube import Kube, api_path, together
from tao_apply.pod_sets import pod_sets
from tao_apply.preflight import access, capacity, dry_run, network, queues, quota, references
from tao_apply.preflight.changes import Changes, compare
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.resources import Json, Resource
from tao_apply.source import Source

_INSTALL = {
    "ray.io": "Install the KubeRay operator.",
    "jobset.x-k8s.io": "Install JobSet, or leave `restarts` unset.",
    "resource.nvidia.com": "Install NVIDIA's DRA driver, or choose a profile without ComputeDomains.",
    "resource.k8s.io": "Set the profile's Kubernetes version to the cluster's, and enable dynamic resource allocation.",
    "scheduling.volcano.sh": "Install Volcano, or choose another `scheduler.kind`.",
}
Check = Callable[[Scene], Iterable[Finding]]


class Survey:
    """What the cluster serves of a source's kinds, and which of its objects are there already."""

    def __init__(self, ambient: Kube, source: Source) -> None:
        self.source, self.kube = source, ambient.within(source.namespace)
        self.findings = list(_namespace(ambient, source))
        apis = sorted({"v1", *(made["apiVersion"] for made in source.objects)})
        self.served: dict[tuple[str, str], Json] = {
            (api, entry["kind"]): entry
            for api, listing in zip(apis, together(self.kube.read, map(api_path, apis)), strict=True)
            for entry in (listing or {}).get("resources", ())
            if "/" not in entry["name"]
        }
        for made in source.objects:
            if not self.serves(made):
                fix = _INSTALL.get(made["apiVersion"].partition("/")[0], "Install its CRD.")
                self.findings.append(
                    error("crd", f"the cluster does not serve {made.kind} ({made['apiVersion']})", fix)
                )
        self.live: dict[str, Resource] = {}
        try:
            self.live = self.kube.live(list(filter(self.serves, source.objects)))
        except Forbidden as refusal:
            self.findings.append(error("access", refusal.message.splitlines()[0], refusal.fix))

    def serves(self, made: Resource) -> bool:
        return (made["apiVersion"], made.kind) in self.served


def _namespace(ambient: Kube, source: Source) -> Iterator[Finding]:
    if ambient.namespace_from and ambient.namespace != source.namespace:
        message = (
            f"the run is compiled for namespace {source.namespace}; {ambient.namespace_from} says {ambient.namespace}"
        )
        fix = f"It goes to {source.namespace} only. For another, set `namespace` in the infra file and compile again."
        yield (error if ambient.namespace_from == "--namespace" else warning)("namespace", message, fix)


def _admitted_and_placed(scene: Scene) -> Iterator[Finding]:
    # Admission adds tolerations and default requests, so capacity is judged on the pods that the server returns.
    admitted, findings = dry_run.pods(scene) if "dry-run" not in scene.choices.skip else (scene.sets, [])
    yield from findings
    for name, check in (("quota", quota.check), ("capacity", capacity.check)):
        yield from _guarded(name, check, scene._replace(sets=admitted))


_CHECKS: dict[str, Check] = {
    "version": access.version,
    "access": access.permissions,
    "references": references.check,
    "devices": references.devices,
    "queue": queues.check,
    "network": network.check,
    "dry-run": dry_run.objects,
    "pods": _admitted_and_placed,
}


def _guarded(name: str, check: Check, scene: Scene) -> list[Finding]:
    findings: list[Finding] = []
    try:
        if name not in scene.choices.skip or (name == "capacity" and "driver" not in scene.choices.skip):
            findings += check(scene)
    except Forbidden as refusal:
        findings.append(
            warning(name, f"not checked: {refusal.message}", f"{refusal.fix} Or pass `--skip-check {name}`.")
        )
    return findings


def inspect(survey: Survey, choices: Choices) -> Changes:
    kube, source = survey.kube, survey.source
    findings = list(survey.findings)
    try:
        changes = compare(kube, source, survey.live, choices)
    except Forbidden as refusal:
        changes = Changes(source.objects, [], [], [error("access", refusal.message, refusal.fix)])
    for made in changes.apply:
        try:
            choices.package(made)
        except Failure as failure:
            findings.append(error("upload", failure.message, failure.fix))
    going = set(map(str, changes.delete))
    new = [made for made in changes.apply if str(made) in going or str(made) not in survey.live]
    scene = Scene(kube, choices, source.run, changes.apply, pod_sets(new), changes.delete, survey.served)
    for found in (changes.findings, *together(lambda item: _guarded(*item, scene), _CHECKS.items())):
        findings += (finding for finding in found if finding.check not in choices.skip)
    return changes._replace(findings=sorted(dict.fromkeys(findings), key=lambda finding: finding.severity))


def require(findings: list[Finding]) -> None:
    for finding in findings:
        say(str(finding))
    if errors := sum(finding.severity == "error" for finding in findings):
        raise Failure(f"preflight found {errors} error{'s' * (errors > 1)}; nothing was changed")
