"""Server dry runs. A workload's dry run does not check its pods, so each template is also tried as a Pod."""

import json
import re
from collections.abc import Iterator

from tao_apply.kube import APPLY, as_list, printed
from tao_apply.pod_sets import PodSet
from tao_apply.preflight.finding import Finding, Scene, error, warning
from tao_apply.resources import dig

_FIX = "Correct that in the infra file and compile again."
_CONFLICT = "Another tool applied that object. Change it there, or take it down with `tao-apply cluster down`."
# Other checks say these better, and know whether a queue would hold the run back.
_SAID_ELSEWHERE = (
    r'namespaces "[^"]*" not found|error looking up service account|exceeded quota|cannot (patch|create|get) resource'
)
_POD = "tao-apply-dry-run-"


def _findings(stderr: bytes) -> Iterator[Finding]:
    text = stderr.decode(errors="replace")
    for message in re.split(r"(?m)^(?=Error from server|error: |The \w+ \S+ is invalid|Warning: )", text):
        message = re.sub(r'^Error from server[^:]*: |error when \w+ "STDIN": ', "", " ".join(message.split()))
        if message and not re.search(_SAID_ELSEWHERE, message):
            finding = warning if message.startswith("Warning: ") else error
            message, is_conflict, _ = message.removeprefix("Warning: ").partition(" Please review the fields above")
            yield finding("dry-run", message.removeprefix("error: ")[:1000], _CONFLICT if is_conflict else _FIX)


def objects(scene: Scene) -> Iterator[Finding]:
    leaving = set(map(str, scene.leaving))
    tried = [
        # The live one is deleted first, and until then would refuse the change.
        made | {"metadata": made["metadata"] | {"name": f"{made.name[:40]}-dry-run"}} if str(made) in leaving else made
        for made in scene.objects
        if (made["apiVersion"], made.kind) in scene.served
    ]
    if tried:
        yield from _findings(scene.kube.attempt(*APPLY, "--dry-run=server", stdin=as_list(tried)).stderr)


def pods(scene: Scene) -> tuple[list[PodSet], list[Finding]]:
    """The pod sets as admission would leave them, and what it refuses."""
    keys = [json.dumps(one.template, sort_keys=True) for one in scene.sets]
    first = {key: keys.index(key) for key in keys}  # the segments of a run are alike
    tried = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                part: dig(scene.sets[index].template, f"metadata.{part}") for part in ("labels", "annotations")
            }
            | {"name": f"{_POD}{index}", "namespace": scene.kube.namespace},
            "spec": scene.sets[index].spec,
        }
        for index in first.values()
    ]
    if not tried:
        return scene.sets, []
    result = scene.kube.attempt(
        "create", "--dry-run=server", "--validate=false", "-o", "json", "-f", "-", stdin=as_list(tried)
    )
    specs = {pod.name: pod["spec"] for pod in printed(result.stdout)}
    admitted = [
        one._replace(template=one.template | {"spec": specs.get(f"{_POD}{first[key]}", one.spec)})
        for one, key in zip(scene.sets, keys, strict=True)
    ]
    findings = [
        one._replace(message=re.sub(rf'"{_POD}(\d+)"', lambda match: f"of {scene.sets[int(match[1])]}", one.message))
        for one in _findings(result.stderr)
    ]
    if b"cannot create resource" in result.stderr:
        fix = "Ask for `create pods`, or pass `--skip-check dry-run`."
        findings.append(warning("dry-run", "the pod templates were not tried, as you may not create pods", fix))
    return admitted, findings
