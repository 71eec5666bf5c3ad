"""What `status` and `list` print."""

import contextlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence

import click

from tao_apply import logs
from tao_apply.console import Wait, duration, say, table
from tao_apply.errors import Failure
from tao_apply.identity import as_label
from tao_apply.kube import Kube
from tao_apply.observe import Sight, Target, sight_of, watch
from tao_apply.pod_sets import pod_sets
from tao_apply.quantities import gpus_in, total
from tao_apply.ray.client import Ray
from tao_apply.redaction import redacted
from tao_apply.resources import ID, OWNER, RAY_CLUSTER, RECORD, ROLE, RUN, RUN_KINDS, Json, Resource
from tao_apply.state import judge

_SIGNS = {
    "wandb_url": r"https://(?:[\w.-]*wandb[\w.-]*|(?<=View run at https://)[\w.-]+)(?::\d+)?/[\w./%-]+/runs/[\w-]+",
    "first_rollout": r"Processed prompts: +100%[^\r\n\x1b]*",
}
_TITLES = {"wandb_url": "Weights & Biases", "first_rollout": "First rollout", "results_dir": "Results"}
_SIGN_BYTES = 8 * 2**20
_SIGN_SECONDS = 30


def _main_log(target: Target, sight: Sight) -> str:
    made = sight.workload
    with contextlib.suppress(Failure):
        if made and made.kind == "RayJob" and made.ray_cluster and made.at("status.jobStatus") and sight.pods:
            with Ray(target.kube, made.ray_cluster, tries=1) as ray:
                return ray.log(made.ray_job_id) or ""
        if made and made.kind in ("Job", "JobSet"):
            for stream in logs.streams(sight.pods):
                if "." not in stream.label:
                    return logs.read_stream(target.kube, stream, f"--limit-bytes={_SIGN_BYTES}")
    return "".join(text for _, text in logs.saved(target.record.logs))


def _signs(target: Target, sight: Sight) -> dict[str, str]:
    text = _main_log(target, sight)
    return {name: match[0].strip() for name, pattern in _SIGNS.items() if (match := re.search(pattern, text))}


def _facts(name: str, namespace: str, sight: Sight) -> Json:
    made, _, status = sight
    return {
        "name": name,
        "namespace": namespace,
        "kind": made and made.kind,
        "run": made and made.labels.get(RUN),
        "owner": made and made.owner,
        "created": made and made.at("metadata.creationTimestamp"),
        "gpus": gpus_in(total(pod_sets([made]))) if made else None,
        "results_dir": made and made.note(RECORD).get("results_dir"),
        **status._asdict(),
        "message": redacted(status.message) if status.reason else status.message,
    }


def _print_status(facts: Json, sight: Sight, as_json: bool, one_line: bool) -> None:
    if as_json:
        click.echo(json.dumps(facts, indent=None if one_line else 2))
        return
    click.echo(redacted(f"{facts['name']}: {sight.status}"))
    for key, title in _TITLES.items():
        if facts.get(key):
            click.echo(f"  {title}: {facts[key]}")
    if facts["pods"]:
        click.echo(f"  Pods: {', '.join(f'{count} {phase}' for phase, count in facts['pods'].items())}")


def show_status(target: Target, as_json: bool, keep_on: bool, timeout: int | None) -> int:
    signs: dict[str, str] = {}
    shown, next_read = None, 0.0
    for sight in watch(target, Wait(timeout)) if keep_on else [sight_of(target)]:
        if (
            len(signs) < len(_SIGNS)
            and sight.status.state != "PENDING"
            and (sight.status.ended or time.monotonic() > next_read)
        ):
            signs, next_read = _signs(target, sight) | signs, time.monotonic() + _SIGN_SECONDS
        phases = sorted(pod.at("status.phase", "Pending") for pod in sight.pods)
        facts = _facts(target.name, target.kube.namespace, sight) | dict.fromkeys(_SIGNS) | signs
        facts["pods"] = {phase: phases.count(phase) for phase in dict.fromkeys(phases)}
        if facts != shown:
            _print_status(shown := facts, sight, as_json, keep_on)
    return sight.status.exit_status if keep_on else int(sight.status.state == "UNKNOWN")


def show_list(kube: Kube, workloads: Sequence[Resource], as_json: bool) -> None:
    """One call for the pods of all of them, and none if all have succeeded."""
    pods = defaultdict(list)
    if any(judge(made).state != "COMPLETE" for made in workloads):
        for pod in kube.find("Pod", ROLE):
            pods[pod.namespace, pod.labels.get(RAY_CLUSTER) or (pod.labels.get(ID), pod.role)].append(pod)
    rows = []
    for made in sorted(workloads, key=lambda one: (one.at("metadata.creationTimestamp"), one.name)):
        own = pods[made.namespace, made.ray_cluster or (made.labels.get(ID), made.role)]
        rows.append((made, _facts(made.name, made.namespace, Sight(made, own, judge(made, own)))))
    if as_json:
        click.echo(json.dumps([facts for _, facts in rows], indent=2))
    elif not rows:
        say(f"There are none in {f'namespace {kube.namespace}' if kube.namespace else 'any namespace'}.")
    else:
        keys = [*([] if kube.namespace else ["namespace"]), "name", "kind", "state", "gpus", "owner"]
        cells = [
            [*(facts[key] or "-" for key in keys), duration(made.age), facts["message"][:100]] for made, facts in rows
        ]
        table([key.upper() for key in (*keys, "age", "message")], cells)


def runs_in(kube: Kube, owner: str | None) -> list[Resource]:
    labels = f"{ID},{OWNER}={as_label(owner)}" if owner else ID
    return [made for made in kube.visible(RUN_KINDS, labels) if made.is_run]
