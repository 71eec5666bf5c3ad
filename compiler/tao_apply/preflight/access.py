"""The cluster's version, and what this user may do in it."""

import re
from collections.abc import Iterator

from tao_apply.kube import as_list, printed
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.resources import UPLOAD, dig

_OLDEST = 29
_COMPUTE_DOMAINS = 32


def version(scene: Scene) -> Iterator[Finding]:
    release = dig(scene.kube.read("/version"), "gitVersion", "")
    if not (match := re.match(r"v1\.(\d+)", release)):
        return
    minor = int(match[1])
    if minor < _COMPUTE_DOMAINS and any(made.kind == "ComputeDomain" for made in scene.objects):
        message = f"a ComputeDomain needs Kubernetes 1.{_COMPUTE_DOMAINS}, and the cluster is {release}"
        yield error("version", message, "Upgrade the cluster, or choose a profile without NVLink claims.")
    if minor < _OLDEST:
        has_sidecar = any("restartPolicy" in one for pods in scene.sets for one in pods.containers)
        why = "sidecar containers need" if has_sidecar else "runs are tested from"
        message = f"the cluster is {release}; {why} 1.{_OLDEST}"
        yield (error if has_sidecar else warning)("version", message, "Upgrade the cluster.")


def permissions(scene: Scene) -> Iterator[Finding]:
    needs = {("list", "", "pods"): True, ("get", "", "pods/log"): False}  # whether the submission fails without it
    for made in scene.objects:
        if entry := scene.served.get((made["apiVersion"], made.kind)):
            group = made["apiVersion"].rpartition("/")[0]
            needs |= {(verb, group, entry["name"]): verb != "delete" for verb in ("create", "patch", "delete")}
    if any(UPLOAD in made.annotations for made in scene.objects):
        way = "pods/exec" if scene.choices.submitter == "exec" else "pods/portforward"
        needs["create", "", way] = bool(scene.choices.submitter)
    reviews = [
        {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {
                "resourceAttributes": {"namespace": scene.kube.namespace, "verb": verb, "group": group}
                | dict(zip(("resource", "subresource"), resource.split("/"), strict=False))
            },
        }
        for verb, group, resource in needs
    ]
    answers = printed(scene.kube.run("create", "--validate=false", "-o", "json", "-f", "-", stdin=as_list(reviews)))
    denied = [need for need, answer in zip(needs, answers, strict=True) if not answer.at("status.allowed")]
    for finding, vital in ((error, True), (warning, False)):
        lacking = [
            f"{verb} {name}.{group}".rstrip(".") for verb, group, name in denied if needs[verb, group, name] == vital
        ]
        if lacking:
            message = f"in namespace {scene.kube.namespace} you may not: {', '.join(lacking)}"
            yield finding("access", message, "Ask the cluster's administrator for a Role with these verbs.")
