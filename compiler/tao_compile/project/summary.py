"""What run.json says of one variant: all that `diff`, `retire` and the GitOps objects need."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from tao_compile import marks
from tao_compile.bundled import SHIPPED
from tao_compile.model.inputs import own_digest
from tao_compile.names import run_label, short_hash
from tao_compile.pipeline import Compiled
from tao_compile.plan import Plan
from tao_compile.rules.places import mount_of
from tao_compile.source.config import Config, spelled
from tao_compile.source.document import Document
from tao_compile.values import ABSENT, Json, dig, dotted, leaves, present, put

# These steer the tools that apply a run, and are not part of its id.
POLICY_KEYS = ("onReplace", "submit.submitter", "submit.localDashboardPort")
_LONGEST_VALUE = 200


def _without_policy(data: Any) -> Any:
    if type(data) is not dict:
        return data
    for key in POLICY_KEYS:
        if dig(data, key, ABSENT) is not ABSENT:
            data = put(data, key, ABSENT)
    return {key: data[key] for key in sorted(data, key=str) if key != "submit" or data[key]}


def _own_profiles(plan: Plan) -> list[Json]:
    layers = plan.inputs.hardware.config.layers
    return [one.data for one in layers if isinstance(one.source, Document) and not one.source.path.startswith(SHIPPED)]


def _spellings(config: Config, data: Json) -> dict[str, str]:
    """Labels and variables are text, so `1.10` and `1.1` are different inputs."""
    scalars = ((path, value) for path, value in leaves(data) if isinstance(value, int | float))
    return {dotted(path): text for path, value in scalars if (text := config.as_written(path)) != spelled(value)}


def _inputs_digest(plan: Plan) -> str:
    infra = plan.infra
    layers = (layer._replace(data=_without_policy(layer.data)) for layer in infra.layers)
    shaping = infra._replace(data=_without_policy(infra.data), layers=tuple(layer for layer in layers if layer.data))
    # Each profile whole, since a null in one unsets what a shipped profile gives.
    profiles = [(_spellings(plan.inputs.hardware.config, own), _own_settings(own)) for own in _own_profiles(plan)]
    return own_digest(
        plan.inputs._replace(infra=shaping), [plan.attachments, _spellings(infra, shaping.data), profiles]
    )


def _settings(data: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Infra keys, flat. A pod spec or a script is only a digest; the files beside run.json hold it."""
    for key, value in data.items():
        if type(value) is dict and key not in ("spec", "podTemplate"):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            text = value if type(value) is str else json.dumps(value, sort_keys=True, default=repr)
            yield f"{prefix}{key}", text if len(text) <= _LONGEST_VALUE else f"(digest {short_hash(text)})"


def _own_settings(profile: Json) -> list[tuple[str, Any]]:
    return sorted(setting for setting in _settings(profile) if setting[0] not in ("description", "defaults"))


def shared_folder(compiled: Compiled) -> str | None:
    """Where the results go, as every pod that mounts the volume sees it."""
    plan = compiled.plan
    assert plan
    for output in plan.outputs[:1]:
        mount, volume = mount_of(plan.trainer.groups[0], output.path) or ({}, {})
        claim = dig(volume, "persistentVolumeClaim.claimName")
        if source := (claim and f"{plan.namespace}/{claim}") or dig(volume, "hostPath.path"):
            below = posixpath.relpath(output.path, mount["mountPath"])
            return compiled.named(f"{posixpath.normpath(posixpath.join(mount.get('subPath', ''), below))} on {source}")
    return None


def _stages(plan: Plan) -> list[Json]:
    """The roles that start together, in order. Labels tell them apart, so a role's first wave counts."""
    waves: dict[tuple[str, bool], int] = {}
    for unit in plan.units:
        waves.setdefault((run_label(unit.role), unit.long_lived), unit.wave)
    stages: dict[int, Json] = {}
    for (role, long_lived), wave in waves.items():
        stages.setdefault(wave, {"roles": []} | present(longLived=long_lived or None))["roles"].append(role)
    return [stages[wave] for wave in sorted(stages)]


def _for_kubectl(made: Json) -> str:
    kind = f"{made['kind'].lower()}.{made['apiVersion'].rpartition('/')[0]}".rstrip(".")
    return f"{kind}/{made['metadata']['name']}"


def _groups(plan: Plan) -> list[Json]:
    return [
        present(
            role=unit.role,
            name=group.name,
            pods=group.pods,
            gpus=group.gpus,
            segment=group.bound or None,
            claims=[claim["name"] for claim in group.template["spec"].get("resourceClaims", ())],
            longLived=unit.long_lived or None,
        )
        for unit, group in plan.groups()
    ]


def summary(compiled: Compiled) -> Json:
    plan = compiled.plan
    assert plan
    resume, objects = plan.inputs.request.resume, compiled.objects
    checkpoint = plan.recipe.get("train.resume_training_checkpoint_path")
    scaled = any(unit.long_lived and unit.cluster_settings.get("enableInTreeAutoscaling") for unit in plan.units)
    return present(
        id=compiled.named(plan.id),
        inputs=_inputs_digest(plan),
        namespace=plan.namespace,
        workload=plan.inputs.workload if plan.inputs.request.kind == "train" else plan.inputs.request.kind,
        user=plan.inputs.request.user,
        profile=plan.inputs.hardware.name,
        hardware={key: value for own in _own_profiles(plan) for key, value in _own_settings(own)},
        image=plan.trainer.groups[0].main.get("image"),
        queue=plan.infra.get("scheduler.queue") or plan.trainer.labels.get("kai.scheduler/queue"),
        gpus=sum(unit.gpus for unit in plan.units),
        groups=_groups(plan),
        autoscaling=scaled or None,
        stages=_stages(plan),
        writes=[compiled.named(output.path) for output in plan.outputs],
        folder=shared_folder(compiled),
        attempt=plan.inputs.request.attempt,
        resume=resume and resume.value,
        checkpoint=checkpoint if type(checkpoint) is str and checkpoint != "???" else None,
        objects={key: f"{made['kind']}/{made['metadata']['name']}" for key, made in objects.items()},
        longLived=[_for_kubectl(made) for made in objects.values() if marks.LONG_LIVED in made["metadata"]["labels"]],
    ) | {"infra": dict(sorted(_settings(plan.infra.data)))}
