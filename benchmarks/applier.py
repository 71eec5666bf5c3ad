"""tao-apply against a throw-away API server on loopback, with few and then many runs and nodes."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import Command, alternate, peak, seconds, tool
from benchmarks.workloads import ours, write

Json = dict[str, Any]
_CLUSTER = Path(__file__).resolve().parents[1] / "tests/support/cluster.sh"
_SITE = "profile: h100\nimage: example.com/train:1\nworkspace: {kind: hostPath, hostPath: /work, mountPath: /work}\n"
_WHEN = "2026-01-01T00:00:00Z"
_LIVE = {"active": 2, "startTime": _WHEN}
_ENDED = {
    "conditions": [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")],
    "startTime": _WHEN,
    "completionTime": _WHEN,
}


def _node(number: int, labels: Json) -> Json:
    room = {"cpu": "200", "memory": "2000Gi", "pods": "100", "nvidia.com/gpu": "8"}
    status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
    metadata = {"name": f"node-{number}", "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


def _run(model: Json, number: int) -> Iterator[Json]:
    """A Job and its two pods, with the status that they will be given. One in five is live."""
    name, live = f"run{number}-{number:08x}", number % 5 == 0
    job = json.loads(json.dumps(model).replace(model["metadata"]["name"], name).replace('"timed"', f'"run{number}"'))
    job["spec"]["managedBy"] = "example.com/benchmark"  # so that no controller makes pods
    yield job | {"status": _LIVE if live else _ENDED}
    template = job["spec"]["template"]
    for rank in range(2):
        metadata = template["metadata"] | {"name": f"{name}-{rank}"}
        spec, status = template["spec"] | {"nodeName": "node-0"}, {"phase": "Running" if live else "Succeeded"}
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def _create(cluster: Path, objects: list[Json]) -> None:
    statuses = [
        {key: made[key] for key in ("apiVersion", "kind", "status")} | {"metadata": {"name": made["metadata"]["name"]}}
        for made in objects
        if made["kind"] != "Node"  # which keeps the status that it is created with
    ]
    patch = ["apply", "--server-side", "--force-conflicts", "--subresource=status"]
    for words, items in ((["create"], objects), (patch, statuses)):
        command = ["bash", str(_CLUSTER), "run", str(cluster), "kubectl", *words, "--validate=false", "-f", "-"]
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        subprocess.run(command, input=listed, text=True, stdout=subprocess.DEVNULL, check=True)


def applier_rows(crds: Path, scratch: Path, rounds: int) -> Iterator[Sequence[str]]:
    write(scratch / "site.yaml", _SITE)
    write(scratch / "timed.yaml", "tao: {model: dino, action: train, nodes: 2, gpus: 8}\ntrain: {num_epochs: 1}\n")
    render = ours(scratch, "render", "timed.yaml", "--infra", "site.yaml").words
    text = subprocess.run(render, cwd=scratch, capture_output=True, text=True, check=True).stdout
    source, job, cluster = write(scratch / "run.yaml", text), [*yaml.safe_load_all(text)][-1], scratch / "cluster"
    settings = {"KUBECONFIG": cluster / "kubeconfig", "KUBECACHEDIR": cluster / "cache", "TAO_STATE_DIR": scratch}
    start: list[str | Path] = ["env", *(f"--unset={name}" for name in os.environ if name.startswith("TAO_K8S"))]
    start += [f"{name}={value}" for name, value in settings.items()]
    verbs: dict[str, list[str | Path]] = {"preflight": [source], "status": ["run0"], "list": []}
    commands = {verb: Command([*start, tool("tao-apply"), verb, *words], scratch) for verb, words in verbs.items()}
    samples = []
    try:
        subprocess.run(["bash", _CLUSTER, "start", cluster], stdout=subprocess.DEVNULL, check=True)
        definitions = (f"--filename={path}" for path in crds.glob("*.yaml") if path.name.startswith(("ray", "jobset")))
        subprocess.run([*start, "kubectl", "create", *definitions], stdout=subprocess.DEVNULL, check=True)
        labels = job["spec"]["template"]["spec"]["nodeSelector"]
        for nodes, runs in ((range(3), range(5)), (range(3, 2000), range(5, 1000))):
            made = [_node(number, labels) for number in nodes]
            _create(cluster, made + [one for number in runs for one in _run(job, number)])
            time.sleep(15)  # for the controllers to take them in
            samples.append(alternate(commands, rounds))
    finally:
        subprocess.run(["bash", _CLUSTER, "stop", cluster], check=False)
    for verb in verbs:
        few, many = (size[verb] for size in samples)
        times = ("3 nodes, 5 runs", f"{seconds(few):.2f} s", "2,000 nodes, 1,000 runs", f"{seconds(many):.2f} s")
        yield f"`tao-apply {verb}`", *times, f"{peak(many):.0f} MiB"
