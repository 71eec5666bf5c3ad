"""The Python API, and the command line's edges."""

import os
import re
import subprocess
import sys

from support.needs import REPOSITORY
from tao_compile import __version__
from tao_compile.api import compile_run


def test_the_api_gives_what_render_prints(project):
    result = compile_run("grpo.yaml", "infra.yaml", overrides=["grpo.max_num_steps=5"], folder=project.root)
    assert result.ok and result.objects == project.render("grpo.yaml", "grpo.max_num_steps=5")
    assert result.yaml() == project.run("render", "grpo.yaml", "grpo.max_num_steps=5", "--infra", "infra.yaml").stdout


def test_bad_input_gives_diagnostics(project):
    result = compile_run(
        project.root / "grpo.yaml",
        project.root / "infra.yaml",
        overrides=["cluster.gpus_per_node=8"],
        folder=project.root,
    )
    assert not result.ok and result.objects == []
    assert [found.rule for found in result.diagnostics] == ["gpus-exceed-node"]


def test_the_documented_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/api.md").read_text(), re.DOTALL)
    result = subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY, capture_output=True, text=True, check=True)
    assert "RayJob qwen3-" in result.stdout


def test_wrong_usage_exits_with_2(project):
    for words in (["render"], ["build"], ["check", "--infra", "infra.yaml"], ["nonsense"]):
        project.run(*words, status=2)


def test_version_and_help(project):
    assert __version__ in project.run("--version", status=0).stdout
    code = "import sys; from tao_compile.cli import cli; cli(['--help'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"build", "render"} <= set(words) and not {"yaml", "omegaconf", "jinja2", "jsonschema_rs"} & set(words)


def test_a_misspelt_verb_gets_the_nearest(project):
    assert "'build'" in project.run("biuld", status=2).stderr


def test_the_shell_completes_verbs_and_flags():
    def complete(line):
        env = os.environ | {
            "_TAO_COMPILE_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        program = os.path.join(os.path.dirname(sys.executable), "tao-compile")
        return subprocess.run([program], env=env, capture_output=True, text=True, check=True).stdout.split()

    assert complete("tao-compile ren") == ["plain,render"]
    assert complete("tao-compile render --inf") == ["plain,--infra"]
