"""What run.json says of one variant: all that `diff`, `retire` and the GitOps objects need."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from tao_compile import marks
from tao_compile.names import run_label, short_hash
from tao_compile.pipeline import Compiled
from tao_compile.plan import Plan
from tao_compile.project.builder.inputs_digest import inputs_digest, own_profiles
from tao_compile.rules.places import mount_of
from tao_compile.values import Json, dig, present
from tao_compile.well_known import KAI_QUEUE

_LONGEST_VALUE = 200


def _settings(data: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Infra keys, flat. A pod spec or a script is only a digest; the files beside run.json hold it."""
    for key, value in data.items():
        if type(value) is dict and key not in ("spec", "podTemplate"):
            yield from _settings(value, f"{prefix}{key}.")
        else:
            text = value if type(value) is str else json.dumps(value, sort_keys=True, default=repr)
            yield f"{prefix}{key}", text if len(text) <= _LONGEST_VALUE else f"(digest {short_hash(text)})"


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
    scaled = any(unit.long_lived and unit.autoscales for unit in plan.units)
    return present(
        id=compiled.named(plan.id),
        inputs=inputs_digest(plan),
        namespace=plan.namespace,
        workload=plan.inputs.workload if plan.inputs.request.kind == "train" else plan.inputs.request.kind,
        user=plan.inputs.request.user,
        profile=plan.inputs.hardware.name,
        hardware={key: value for own in own_profiles(plan) for key, value in sorted(_settings(own))},
        image=plan.trainer.groups[0].main.get("image"),
        queue=plan.infra.get("scheduler.queue") or plan.trainer.labels.get(KAI_QUEUE),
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
