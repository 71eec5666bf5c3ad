"""Compiles every variant of one run into the files of its folder."""

from typing import NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, has_errors
from tao_compile.emit.helm import values_file
from tao_compile.emit.kustomize import Tree, base_files, overlay_files
from tao_compile.pipeline import Compiled, compile_run
from tao_compile.project.builder.summary import summary
from tao_compile.project.definition import Project, Run
from tao_compile.project.layout import BASE, variant_folder, variant_values
from tao_compile.project.record import FORMAT, digests_of
from tao_compile.source.files import Sources
from tao_compile.values import Json


class RunOutput(NamedTuple):
    diagnostics: list[Diagnostic]
    variants: dict[str, Compiled]
    files: Tree  # relative to the run's folder, without run.json; empty if there is an error
    record: Json


def _files(formats: list[str], variants: dict[str, Compiled]) -> Tree:
    files: Tree = {}
    for name, variant in variants.items():
        if "kustomize" in formats:
            tree = (
                base_files(variant.objects) if name == BASE else overlay_files(variants[BASE].objects, variant.objects)
            )
            files |= {f"{variant_folder(name)}/{path}": content for path, content in tree.items()}
        if "helm" in formats:
            files[variant_values(name)] = values_file(variant.objects)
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
        "variants": {name: summary(variant) for name, variant in variants.items()},
        "files": digests_of(files),
    }
    return RunOutput(diagnostics, variants, files, record)
