"""The cache only saves time."""

import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from support.needs import REPOSITORY
from support.project import PROJECT, Project


@pytest.fixture
def built(project):
    project.write("tao.yaml", PROJECT)
    project.build()
    return project


def settle(project):
    """Stamps are only kept for files that are no longer fresh."""
    time.sleep(0.06)
    project.run("build")


def clean_twin(project, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(project.root, folder, ignore=shutil.ignore_patterns(".tao-cache"))
    twin = Project.__new__(Project)
    twin.root = folder
    return twin


def test_an_unchanged_project_loads_no_compiler(built):
    code = "import sys; from tao_compile.cli import cli; cli(['build'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=built.root, capture_output=True, text=True, check=True)
    assert "2 unchanged" in loaded.stderr
    assert not {"yaml", "omegaconf", "jsonschema_rs", "tao_compile.pipeline"} & set(loaded.stdout.split())


def test_git_does_not_see_the_cache(built):
    subprocess.run(["git", "init", "-q"], cwd=built.root, check=True)
    status = subprocess.run(
        ["git", "status", "--porcelain"], cwd=built.root, capture_output=True, text=True, check=True
    )
    assert (built.root / ".tao-cache").is_dir() and ".tao-cache" not in status.stdout


def test_warnings_print_again(built):
    built.replace("infra.yaml", "gb300", "local")
    first, second = built.build().stderr, built.build().stderr
    assert "warning[profile-notice]" in second
    assert (
        first.partition("warning")[2].partition("warning\n")[0]
        == second.partition("warning")[2].partition("warning\n")[0]
    )
    assert built.run("build", "--strict").exit_code == 1


def test_an_edit_that_keeps_size_and_time_is_seen(built):
    settle(built)
    for name, old, new in (("dino.yaml", "12", "13"), ("out/grpo/base/rayjob.yaml", "HTTPMode", "HTTPmode")):
        before = os.stat(built.root / name)
        built.replace(name, old, new)
        os.utime(built.root / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert [rule for rule, _, _ in built.places()] == ["output-stale"]
        built.build()


def test_a_new_file_that_shadows_a_shipped_profile_is_seen(built):
    built.write("profiles/gb300.yaml", "defaults: gb300\nnodeSelector: {pool: ours}")
    built.build()
    assert "pool: ours" in built.read("out/dino/base/job.yaml")


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-40], lambda data: data.replace(b"unchanged", b"unchangeD")]
)
def test_a_damaged_cache_is_ignored(built, damage):
    built.write(".tao-cache/build.json", damage((built.root / ".tao-cache/build.json").read_bytes()))
    assert "2 unchanged" in built.build().stderr


def test_a_new_compiler_does_not_trust_the_old_one_s_cache(built, tmp_path):
    for name in ("compiler", "schemas", "profiles", "overlays"):
        shutil.copytree(REPOSITORY / name, tmp_path / "tool" / name)
    command = [sys.executable, "-c", "from tao_compile.cli import main; main()"]
    options = {
        "cwd": built.root,
        "env": os.environ | {"PYTHONPATH": str(tmp_path / "tool/compiler")},
        "capture_output": True,
        "text": True,
    }
    assert "warning" not in subprocess.run(command, check=True, **options).stderr
    module = tmp_path / "tool/compiler/tao_compile/marks.py"
    module.write_text(module.read_text().replace("tao-compile/role", "tao-compile/part"))
    assert "output-held" in subprocess.run(command, check=True, **options).stderr


class Editor:
    """Changes a project at random, as people and merges do."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.settings = {}
        self.runs = {name: {"recipe": f"{name}.yaml", "infra": "infra.yaml"} for name in ("grpo", "dino")}
        self.save()

    def save(self):
        self.project.write("tao.yaml", self.settings | {"runs": self.runs})

    def some_run(self):
        return self.random.choice(sorted(self.runs))

    def toggle(self, holder, key, value):
        holder.pop(key) if key in holder else holder.update({key: value})
        self.save()

    def edit_recipe(self):
        gpus = self.random.choice([2, 4, 4, 8])
        self.project.write(
            "grpo.yaml", f"defaults: base.yaml\npolicy: {{model_name: m}}\ncluster: {{gpus_per_node: {gpus}}}"
        )

    def edit_parent(self):
        self.project.append("base.yaml", f"extra{self.random.getrandbits(30)}: 1\n")

    def add_comment(self):
        name = self.random.choice(["tao.yaml", "infra.yaml", "grpo.yaml"])
        self.project.write(name, "# a comment\n" + self.project.read(name))

    def add_run(self):
        self.runs[f"run{self.random.randrange(4)}"] = dict(self.runs[self.some_run()])
        self.save()

    def rename_run(self):
        self.runs[f"run{self.random.randrange(4)}"] = self.runs.pop(self.some_run())
        self.save()

    def remove_run(self):
        if len(self.runs) > 1:
            del self.runs[self.some_run()]
            self.save()

    def edit_run(self):
        key, value = self.random.choice(
            [
                ("overlays", ["debug"]),
                ("profile", "local"),
                ("ignore", ["profile-notice"]),
                ("attempt", 2),
                ("resume", "old-1"),
            ]
        )
        self.toggle(self.runs[self.some_run()], key, value)

    def edit_project(self):
        self.toggle(self.settings, *self.random.choice([("formats", ["helm", "kustomize"]), ("user", "someone")]))

    def shadow_or_unshadow(self):
        name, text = self.random.choice(
            [
                ("profiles/gb300.yml", "defaults: gb300\nworker: {shm: 1Gi}"),
                ("overlays/debug.yaml", "infra: {priority: low}"),
            ]
        )
        (self.project.root / name).unlink() if (self.project.root / name).exists() else self.project.write(name, text)

    def move_recipe_away_or_back(self):
        here, away = self.project.root / "dino.yaml", self.project.root / "away.yaml"
        away.rename(here) if away.exists() else here.rename(away)

    def damage_output(self):
        if files := sorted(self.project.tree()):
            path = self.project.root / "out" / self.random.choice(files)
            self.random.choice([path.unlink, lambda: path.write_text("edited"), lambda: shutil.rmtree(path.parent)])()

    def step(self):
        names = [
            "edit_recipe",
            "edit_parent",
            "add_comment",
            "add_run",
            "rename_run",
            "remove_run",
            "edit_run",
            "edit_run",
        ]
        names += ["edit_project", "shadow_or_unshadow", "move_recipe_away_or_back", "damage_output", "damage_output"]
        getattr(self, self.random.choice(names))()


@pytest.mark.parametrize("seed", range(3))
def test_after_random_edits_a_cached_build_equals_a_clean_one(project, tmp_path, seed):
    editor, succeeded = Editor(project, seed), 0
    for step in range(60):
        editor.step()
        if step % 6 == 5:  # errors would otherwise pile up, and little would be built
            project.write("grpo.yaml", "defaults: base.yaml\npolicy: {model_name: m}")
            (project.root / "away.yaml").exists() and editor.move_recipe_away_or_back()
        twin = clean_twin(project, tmp_path / "twin")
        assert project.check() == twin.check()
        words = [editor.some_run()] if editor.random.random() < 0.15 else []
        cached, clean = project.run("build", *words), twin.run("build", *words)
        assert (cached.exit_code, cached.stderr) == (clean.exit_code, clean.stderr)
        assert project.tree() == twin.tree()
        succeeded += cached.exit_code == 0
        if step % 4 == 0:
            settle(project)
    assert succeeded > 20
