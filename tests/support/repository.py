"""Git for a scratch project, and another version of the compiler to have built it."""

import os
import re
import shutil
import subprocess
import sys
from unittest import mock

from support.needs import REPOSITORY, program
from tao_compile import marks


def git_environment(**more):
    """With no configuration of the user's, and with the programs that are installed beside this Python."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    identity = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "test"), ("EMAIL", "test@example.com"))
    }
    path = f"{os.path.dirname(sys.executable)}:{own['PATH']}"
    return own | identity | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PATH": path} | more


def run_in(folder, *command, env=None, status=0):
    """Its output and its errors, as one text."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    result = subprocess.run(
        [*map(str, command)], cwd=folder, env=env or git_environment(), text=True, timeout=600, check=False, **streams
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def git(folder, *words, **options):
    return run_in(folder, program("git"), *words, **options)


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=change")


def build_with_older_compiler(project):
    """One that labelled its objects differently, so that every id differs."""
    with mock.patch.object(marks, "MANAGED_BY", "example.com/made-by"):
        project.build()
    shutil.rmtree(project.root / ".tao-cache")  # a real one would not trust this one's


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (REPOSITORY / "docs" / page).read_text(), re.M | re.S)
