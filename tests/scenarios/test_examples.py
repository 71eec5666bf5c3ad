"""This repository's own project."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from support.needs import REPOSITORY
from support.project import Project, by_identity, load_all
from support.tools import helm, helm_template, kustomize_build, output_of


def copy_examples(folder):
    project = Project(folder)
    for name in ("examples", "profiles", "overlays"):
        shutil.copytree(REPOSITORY / name, project.root / name)
    shutil.copy(REPOSITORY / "tao.yaml", project.root)
    return project


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    project = copy_examples(tmp_path_factory.mktemp("examples"))
    project.build()
    return project


def variants(project):
    """Each variant's Kustomize folder and Helm values, with what `render` gives for it."""
    for key, entry in yaml.safe_load(project.read("tao.yaml"))["runs"].items():
        ((swept, values),) = entry.get("matrix", {None: [None]}).items()
        for value in values:
            name = key if swept is None else f"{key}-{swept.rpartition('.')[2]}-{value}"
            words = [*entry.get("set", ()), *([f"{swept}={value}"] if swept else []), "--name", name]
            words += [
                f"infra.{setting}={entry[setting]}" for setting in ("profile", "restarts", "fit") if setting in entry
            ]
            words += ["--raycluster"] if entry.get("raycluster") else []
            out = project.root / "out" / name
            for overlay in (None, *entry.get("overlays", ())):
                rendered = project.render(
                    entry["recipe"], *words, *(["--overlay", overlay] if overlay else []), infra=entry["infra"]
                )
                folder, file = (f"overlays/{overlay}", f"values-{overlay}.yaml") if overlay else ("base", "values.yaml")
                yield out / folder, out / "helm" / file, rendered


def test_the_committed_output_is_what_a_clean_build_gives(examples):
    committed = {
        str(path.relative_to(REPOSITORY / "out")): path.read_bytes()
        for path in (REPOSITORY / "out").rglob("*")
        if path.is_file()
    }
    assert committed == examples.tree(), "run `rm -r out && make example`"


def test_the_examples_draw_no_diagnostic(examples):
    assert examples.check() == []


def test_a_run_can_be_named_in_place_of_its_files(examples):
    for folder, _, rendered in variants(examples):
        name, *_, variant = folder.relative_to(examples.root / "out").parts
        overlay = [] if variant == "base" else ["--overlay", variant]
        assert load_all(examples.run("render", name, *overlay, status=0, folder="examples").stdout) == rendered
    assert examples.places("dino-train", "--profile", "gb300") == [("gpus-exceed-node", "examples/tao/dino.yaml", 2)]
    assert "small-sweep-lr-1e-6" in examples.check("small-sweep")[0]["fix"]
    assert "from tao.yaml" in examples.check("dino-train", "--attempt", 2)[0]["message"]


def test_kustomize_gives_what_render_does(examples):
    for folder, _, rendered in variants(examples):
        assert by_identity(kustomize_build(folder)) == by_identity(rendered), folder


@pytest.mark.parametrize("major", [3, 4])
def test_helm_gives_what_render_does(examples, major):
    chart = examples.root / "out/_chart"
    for _, values, rendered in variants(examples):
        assert by_identity(helm_template(major, chart, values)) == by_identity(rendered), values
        assert "0 chart(s) failed" in output_of(helm(major), "lint", "--strict", chart, "--values", values)


def test_the_api_server_accepts_every_object_and_pod(examples, cluster):
    cluster.assert_accepts([made for _, _, rendered in variants(examples) for made in rendered])


@pytest.mark.parametrize(
    "surroundings",
    [
        {
            "USER": "a",
            "LOGNAME": "a",
            "LC_ALL": "C",
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
            "TZ": "Asia/Tokyo",
            "PYTHONHASHSEED": "1",
        },
        {
            "USER": "b",
            "NRL_K8S_USER": "b",
            "LC_ALL": "C.UTF-8",
            "TZ": "America/Lima",
            "PYTHONHASHSEED": "77",
            "HF_HOME": "/x",
        },
    ],
)
def test_output_does_not_depend_on_the_surroundings(examples, tmp_path, surroundings):
    project = copy_examples(tmp_path / f"a folder {surroundings['USER']}")
    options = {"cwd": project.root, "env": os.environ | surroundings | {"HOME": str(tmp_path)}}
    program = os.path.join(os.path.dirname(sys.executable), "tao-compile")
    subprocess.run([program], check=True, **options)
    assert project.tree() == examples.tree()
    words = ["examples/tao/dino.yaml", "infra.launch.env.NOTE='grüße'", "--infra", "examples/infra/vision.yaml"]
    assert load_all(output_of(program, "render", *words, **options)) == examples.render(*words, infra=None)
