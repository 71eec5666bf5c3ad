"""Projects to time, made from the corpus of real recipes."""

import csv
import itertools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import Command, tool

QWEN = "qwen3_30b_math_4n_4gpu"
SITE = """\
profile: gb300
fit: true
namespace: rl
image: nvcr.io/nvidia/nemo-rl:v0.7.0
imagePullSecrets: [nvcr-secret]
scheduler: {kind: kai, queue: rl}
workspace: {kind: pvc, pvcName: rl-workspace, mountPath: /mnt/rl-workspace}
launch:
  env: {NCCL_DEBUG: WARN}
  secretEnv: {WANDB_API_KEY: {name: wandb, key: api-key}}
"""
_serial = itertools.count()


def write(path: Path, content: str | dict[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.dump(content, Dumper=yaml.CSafeDumper))
    return path


def ours(folder: Path, *words: str | Path, status: int = 0) -> Command:
    return Command([tool("tao-compile"), *words], folder, status=status)


def discard(project: Path, *names: str) -> None:
    """Deleting is left until the end, since it would slow the next write."""
    for name in names:
        if (project / name).exists():
            (project / name).rename(project.parent / f"discarded-{next(_serial)}")
    os.sync()


def cold_build(project: Path) -> Command:
    return ours(project)._replace(before=lambda: discard(project, "out", ".tao-cache"))


def edit(recipe: Path) -> None:
    with recipe.open("a") as file:
        file.write(f"\nbenchmark_edit_{next(_serial)}: 1\n")


def pair(corpus: Path, name: str = QWEN) -> tuple[Path, Path]:
    with (corpus / "expected/nrl-k8s/pairs.tsv").open() as file:
        (row,) = (row for row in csv.DictReader(file, delimiter="\t") if row["name"] == name)
    return corpus / row["recipe"], corpus / row["infra"]


def one_run(corpus: Path, folder: Path) -> Path:
    recipe, infra = pair(corpus)
    write(folder / "tao.yaml", {"user": "researcher", "runs": {"qwen3": {"recipe": str(recipe), "infra": str(infra)}}})
    return folder


def _sound_recipes(corpus: Path, folder: Path) -> list[Path]:
    """Copies the corpus. Gives its recipes, less the few that break a rule, so that no rule need be switched off."""
    for path in (corpus / "nemo-rl/examples").rglob("*.yaml"):
        write(folder / path.relative_to(corpus / "nemo-rl"), path.read_text())
    write(folder / "site.yaml", SITE)
    recipes = sorted((folder / "examples/configs/recipes").rglob("*.yaml"))
    runs = {f"r{index}": {"recipe": str(path), "infra": "site.yaml"} for index, path in enumerate(recipes)}
    write(folder / "tao.yaml", {"runs": runs})
    report = subprocess.run(ours(folder, "check", "--report", "json").words, cwd=folder, capture_output=True)
    errors = (one for one in json.loads(report.stdout) if one["severity"] == "error" and one["rule"] != "output-stale")
    faulty = {run for one in errors for run in one["runs"]}
    return [path for index, path in enumerate(recipes) if f"r{index}" not in faulty]


def many_runs(corpus: Path, folder: Path, count: int, **settings: Any) -> list[Path]:
    """`count` runs, each with a recipe file and an infra file of its own. Gives the recipes."""
    runs, recipes = {}, []
    for index, original in zip(range(count), itertools.cycle(_sound_recipes(corpus, folder))):
        text = f"{original.read_text().rstrip()}\nbenchmark_copy: {index}\n"
        recipes.append(write(original.with_name(f"copy-{index}.yaml"), text))
        write(folder / f"infra/{index}.yaml", f"defaults: ../site.yaml\nlabels: {{experiment: e{index}}}\n")
        runs[f"run-{index}"] = {"recipe": str(recipes[-1].relative_to(folder)), "infra": f"infra/{index}.yaml"}
    write(folder / "tao.yaml", {"user": "researcher", **settings, "runs": runs})
    return recipes


def _peer_ray_job(corpus: Path) -> dict[str, Any]:
    job: dict[str, Any] = json.loads((corpus / f"expected/nrl-k8s/{QWEN}.json").read_text())["rayjob"]
    return job


def helm_chart(corpus: Path, folder: Path, count: int) -> Path:
    """One chart that prints nrl-k8s's qwen3 RayJob under `count` names."""
    job = _peer_ray_job(corpus)
    job["metadata"]["name"] = "THE-NAME"
    text = yaml.dump(job, Dumper=yaml.CSafeDumper).replace("THE-NAME", "{{ .name }}")
    write(folder / "templates/jobs.yaml", f"{{{{- range .Values.runs }}}}\n---\n{text}{{{{- end }}}}\n")
    write(folder / "Chart.yaml", {"apiVersion": "v2", "name": "runs", "version": "1.0.0"})
    write(folder / "values.yaml", {"runs": [{"name": f"run-{index}"} for index in range(count)]})
    return folder


def kustomize_overlays(corpus: Path, folder: Path, count: int) -> Path:
    """The same RayJob as a base, and an overlay that renames it for each run."""
    write(folder / "base/job.yaml", _peer_ray_job(corpus))
    write(folder / "base/kustomization.yaml", {"resources": ["job.yaml"]})
    for index in range(count):
        patch = json.dumps([{"op": "replace", "path": "/metadata/name", "value": f"run-{index}"}])
        overlay = {"resources": ["../../base"], "patches": [{"target": {"kind": "RayJob"}, "patch": patch}]}
        write(folder / f"runs/{index}/kustomization.yaml", overlay)
    write(folder / "kustomization.yaml", {"resources": [f"runs/{index}" for index in range(count)]})
    return folder
