"""Compiles every variant of one run into the files of its folder."""

from hashlib import sha256
from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, has_errors
from tao_compile.emit.helm import values_file
from tao_compile.emit.kustomize import Tree, base_files, overlay_files
from tao_compile.model.inputs import own_digest
from tao_compile.pipeline import Compiled, compile_run
from tao_compile.project.definition import BASE, Project, Run
from tao_compile.project.record import FORMAT
from tao_compile.source.files import Sources
from tao_compile.values import Json, present


class RunOutput(NamedTuple):
    diagnostics: list[Diagnostic]
    variants: dict[str, Compiled]
    files: Tree  # relative to the run's folder, without run.json; empty if there is an error
    record: Json


def _summary(compiled: Compiled) -> Json:
    plan = compiled.plan
    assert plan
    resume = plan.inputs.request.resume
    groups = [
        present(role=unit.role, name=group.name, pods=group.pods, gpus=group.gpus, segment=group.bound or None)
        for unit, group in plan.groups()
    ]
    return present(
        id=compiled.named(plan.id),
        inputs=own_digest(plan.inputs, plan.attachments),
        namespace=plan.namespace,
        workload=plan.inputs.workload if plan.inputs.request.kind == "train" else plan.inputs.request.kind,
        profile=plan.inputs.hardware.name,
        image=plan.trainer.groups[0].main.get("image"),
        queue=plan.infra.get("scheduler.queue") or plan.trainer.labels.get("kai.scheduler/queue"),
        gpus=sum(unit.gpus for unit in plan.units),
        groups=groups,
        writes=[compiled.named(output.path) for output in plan.outputs],
        resume=resume and resume.value,
        objects={key: f"{made['kind']}/{made['metadata']['name']}" for key, made in compiled.objects.items()},
    )


def _files(formats: list[str], variants: dict[str, Compiled]) -> Tree:
    files: Tree = {}
    for name, variant in variants.items():
        if "kustomize" in formats:
            folder = BASE if name == BASE else f"overlays/{name}"
            tree = (
                base_files(variant.objects) if name == BASE else overlay_files(variants[BASE].objects, variant.objects)
            )
            files |= {f"{folder}/{path}": content for path, content in tree.items()}
        if "helm" in formats:
            files["helm/values.yaml" if name == BASE else f"helm/values-{name}.yaml"] = values_file(variant.objects)
    return files


def compile_output(sources: Sources, project: Project, run: Run) -> RunOutput:
    try:
        variants = {name: compile_run(sources, request) for name, request in project.requests(run).items()}
    except Refusal as refusal:
        return RunOutput([found._replace(runs=(run.name,)) for found in refusal.diagnostics], {}, {}, {})
    in_base = set(variants[BASE].diagnostics)
    diagnostics = [
        found._replace(runs=(run.name if found in in_base else f"{run.name}/{name}",))
        for name, variant in variants.items()
        for found in variant.diagnostics
    ]
    if has_errors(diagnostics):
        return RunOutput(diagnostics, variants, {}, {})
    files = _files(project.formats, variants)
    record = {
        "format": FORMAT,
        "run": run.name,
        "formats": project.formats,
        "variants": {name: _summary(variant) for name, variant in variants.items()},
        "files": {path: sha256(files[path]).hexdigest() for path in sorted(files)},
    }
    return RunOutput(diagnostics, variants, files, record)
