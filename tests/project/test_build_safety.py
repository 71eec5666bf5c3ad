"""Whatever happens to a build, each run is whole, and files that are not ours stay."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from support.project import PROJECT

MAIN = "from tao_compile.cli import main; main()"
# Ends the process, as a kill would, just before its n-th change to the file system.
KILLED = """
import os, signal, sys
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not str(arguments[0]).count("__pycache__")
    if writes or event in ("os.rename", "os.mkdir", "os.rmdir", "os.remove", "ctypes.dlopen"):
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
from tao_compile.cli import cli
import tao_compile.project.builder.session
sys.addaudithook(watch)
cli(["build"])
"""


def start(project, *words, code=MAIN, **options):
    options = {"stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, "-c", code, *map(str, words)], cwd=project.root, **options)


def finish(process):
    _, errors = process.communicate(timeout=300)
    assert "Traceback" not in errors, errors
    return process.returncode, errors


def folders(project):
    """Each run's files."""
    return {
        path.name: project.tree(f"out/{path.name}")
        for path in (project.root / "out").iterdir()
        if not path.name.startswith(".")
    }


def sweep(project, points):
    project.write(
        "tao.yaml",
        {
            "runs": {
                "sweep": {
                    "recipe": "dino.yaml",
                    "infra": "infra.yaml",
                    "matrix": {"train.num_epochs": list(range(1, points + 1))},
                }
            }
        },
    )


@pytest.fixture
def changed(project, tmp_path):
    """A project in which one run has changed, one is new and one is gone; with its folders before and after."""
    project.write("tao.yaml", PROJECT)
    project.build()
    project.write("out/dino/notes.txt", "mine")
    old = folders(project)
    shutil.copytree(project.root / "out", tmp_path / "old")
    project.replace("dino.yaml", "nodes: 2", "nodes: 1")
    project.write("tao.yaml", PROJECT.replace("grpo: {recipe: grpo", "other: {recipe: dino"))
    project.build()
    new = folders(project)

    def reset():
        shutil.rmtree(project.root / "out")
        shutil.copytree(tmp_path / "old", project.root / "out")

    reset()
    return old, new, reset


def test_only_files_that_build_wrote_are_removed(project, changed):
    project.write("out/grpo/overlays/mine/kustomization.yaml", "mine")
    project.write("out/README.md", "mine")
    project.write("out/other-tool/run.json", "{}")
    project.build()
    tree = project.tree()
    assert [path for path in tree if path.startswith("grpo/")] == ["grpo/overlays/mine/kustomization.yaml"]
    assert {"README.md", "other-tool/run.json", "dino/notes.txt"} <= tree.keys()
    assert "dino/base/service.yaml" not in tree
    assert project.check() == []


def test_a_record_cannot_make_build_remove_files_elsewhere(project, changed):
    project.replace("out/grpo/run.json", '"base/rayjob.yaml"', '"../../infra.yaml"')
    project.build()
    assert (project.root / "infra.yaml").exists()


def test_an_error_in_one_run_changes_nothing(project, changed):
    project.append("tao.yaml", "#\n  bad: {recipe: nowhere.yaml}")
    before = project.tree(".")
    project.run("build", status=1)
    assert project.tree(".") == before


def test_a_failed_first_build_and_a_check_leave_no_trace(project):
    project.write("tao.yaml", PROJECT)
    before = sorted(os.listdir(project.root))
    project.run("check", status=1)
    project.replace("dino.yaml", "gpus: 4", "gpus: 64")
    project.run("build", status=1)
    assert sorted(os.listdir(project.root)) == before


def test_a_kill_at_any_step_leaves_each_run_whole(project, changed):
    old, new, reset = changed
    seen = set()
    for step in range(1, 200, 2):
        reset()
        status, _ = finish(start(project, step, code=KILLED))
        now = folders(project)
        for name in old | new:
            assert now.get(name) in (old.get(name), new.get(name)), (step, name)
        seen.add(tuple(now.get(name) == new.get(name) for name in sorted(old | new)))
        project.build()
        assert folders(project) == new and not (project.root / "out/.tao-staging").exists()
        if status == 0:
            break
        assert status == -signal.SIGKILL
    assert status == 0 and len(seen) >= 3  # some kills came between two runs


def test_a_full_disk_changes_nothing(project, changed):
    old, new, _ = changed
    # Past this size, a write fails as it does on a full disk.
    status, errors = finish(start(project, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))))
    assert status == 1 and "output-io" in errors
    assert folders(project) == old
    project.build()
    assert folders(project) == new


def test_a_read_only_out_is_an_error_and_not_a_crash(project, changed):
    old, _, _ = changed
    (project.root / "out").chmod(0o555)
    # Root ignores permissions, unless it gives up the capability to.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = subprocess.run(
        [*prefix, sys.executable, "-c", MAIN], cwd=project.root, capture_output=True, text=True, check=False
    )
    (project.root / "out").chmod(0o755)
    assert result.returncode == 1 and "output-io" in result.stderr
    assert folders(project) == old


def test_two_builds_at_once_and_several_cores_give_what_one_does(project):
    sweep(project, 70)
    project.build("--jobs", 1)
    expected = project.tree()
    for name in ("out", ".tao-cache"):
        shutil.rmtree(project.root / name)
    builds = [start(project, "build", "--jobs", jobs) for jobs in (2, 3)]
    assert [finish(build)[0] for build in builds] == [0, 0]
    assert project.tree() == expected


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(project):
    sweep(project, 200)
    assert "Compiling" not in finish(start(project, "check", "--report", "json", stdout=subprocess.DEVNULL))[1]
    screen, terminal = pty.openpty()
    build = start(project, stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"Runs:" not in shown:
        shown += os.read(screen, 4096)
    assert build.wait(timeout=300) == 0
    os.close(screen)
    assert b"Compiling" in shown and b"200/200" in shown


def test_from_a_subfolder_paths_are_shown_from_there(project):
    project.write("tao.yaml", PROJECT)
    project.write("sub/.keep", "")
    project.replace("dino.yaml", "gpus: 4", "gpus: 8")
    assert "--> ../dino.yaml:1:" in project.run("build", status=1, folder="sub").stderr
