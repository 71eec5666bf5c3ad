"""The product as users install it: a wheel, and a Git URL, each in a new environment outside the checkout."""

import os
import subprocess
import sys

import pytest

from support.needs import REPOSITORY, missing
from support.repository import commit_all, git

CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*words, folder=None):
    result = subprocess.run([*map(str, words)], cwd=folder, env=CLEAN, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """Of a repository with the same files: pip takes minutes to clone a shallow one, as CI's may be."""
    if not (REPOSITORY / ".git").exists():
        missing("this is not a Git checkout")
    git(REPOSITORY, "checkout-index", "--all", f"--prefix={folder}/repository/")
    commit_all(folder / "repository")
    return f"git+{(folder / 'repository').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_starts_and_builds_a_project(source, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", source(tmp_path))

    for workload in ("nemo-rl", "tao"):
        project = tmp_path / workload
        project.mkdir()
        run(programs / "tao-compile", "init", "--workload", workload, folder=project)
        run(programs / "tao-compile", "build", folder=project)
        run(programs / "tao-compile", "check", folder=project)
        assert list(project.glob("out/*/base/kustomization.yaml"))
    assert "gb300" in run(programs / "tao-compile", "profiles", folder=tmp_path)
    assert "submit" in run(programs / "tao-apply", "--help", folder=tmp_path)
    assert run(programs / "tao-compile", "--version").startswith("tao-compile, version ")
