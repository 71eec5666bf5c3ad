"""Holds a built project's Kustomize and Helm output against `render`."""

import json
from concurrent.futures import ThreadPoolExecutor

import yaml

from support.project import by_identity
from support.tools import helm, helm_template, kustomize_build, output_of


def _typed(objects):
    """JSON text tells 1000000 from 1e+06, which `==` does not."""
    return {key: json.dumps(made, sort_keys=True, indent=0) for key, made in by_identity(objects).items()}


def _assert_same(out, run, overlay, rendered, lint):
    folder, file = (f"overlays/{overlay}", f"values-{overlay}.yaml") if overlay else ("base", "values.yaml")
    expected, values = _typed(rendered), out / run / "helm" / file
    assert _typed(kustomize_build(out / run / folder)) == expected, (run, overlay)
    for major in (3, 4):
        assert _typed(helm_template(major, out / "_chart", values)) == expected, (run, overlay, major)
        if lint:
            assert "0 chart(s) failed" in output_of(helm(major), "lint", "--strict", out / "_chart", "-f", values)


def built_alike(project, runs, *, lint=True, ignore=()):
    """Builds `runs`, and gives each variant's objects once all three formats agree on them."""
    settings = {"user": "tester", "formats": ["kustomize", "helm"], "ignore": list(ignore), "runs": runs}
    project.write("tao.yaml", yaml.safe_dump(settings).encode())
    project.build()
    variants = {}
    for run, entry in runs.items():
        words = [*entry.get("set", ()), "--name", run, *(["--raycluster"] if entry.get("raycluster") else [])]
        for overlay in (None, *entry.get("overlays", ())):
            flags = ["--overlay", overlay] if overlay else []
            variants[run, overlay] = project.render(entry["recipe"], *words, *flags, infra=entry["infra"])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda key: _assert_same(project.root / "out", *key, variants[key], lint), variants))
    return variants
