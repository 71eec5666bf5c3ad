"""The tutorial, the Action and the documented workflow, run as they are written."""

import os
import re
import shlex
import sys

import pytest
import yaml

from support.needs import REPOSITORY, program
from support.project import PROJECT, Project
from support.repository import code_blocks, commit_all, git, git_environment, run_in

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


@pytest.fixture
def tutorial_site(cluster):
    """The tutorial's namespace, claim and H100 node. No kubelet is behind the node."""
    room = {"cpu": "200", "memory": "2Ti", "pods": "10", "nvidia.com/gpu": "8"}
    labels = {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "kubernetes.io/arch": "amd64"}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "tutorial", "labels": labels}}
    node["status"] = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    size = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Ti"}}}
    metadata = {"name": "workspace", "namespace": cluster.namespace("vision")}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": size}
    disk = {"accessModes": size["accessModes"], "capacity": {"storage": "1Ti"}, "hostPath": {"path": "/tutorial"}}
    # The volume is on no node, so the pod is never placed: no kubelet could confirm its end.
    nowhere = {"matchExpressions": [{"key": "nowhere", "operator": "Exists"}]}
    disk |= {"claimRef": metadata, "nodeAffinity": {"required": {"nodeSelectorTerms": [nowhere]}}}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "tutorial"}, "spec": disk}
    cluster.kubectl("create", objects=[node, volume, claim])
    cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=120s", "pvc/workspace", "-n", "vision")
    cluster.kubectl("taint", "node", "tutorial", "node.kubernetes.io/not-ready-", check=False)
    yield cluster
    cluster.kubectl("delete", "node", "tutorial")


def test_the_tutorial(tmp_path, tutorial_site):
    install, *blocks = code_blocks("tutorial.md", "sh")
    assert "pip install" in install  # the installed programs stand in for it
    script = re.sub(r"^(.*)  # fails$", r"if \1; then exit 9; fi", "".join(blocks), flags=re.M)
    env = git_environment(PRE_COMMIT_HOME=str(tmp_path / "pre-commit"), TAO_STATE_DIR=str(tmp_path / "state"))
    said = run_in(tmp_path, *tutorial_site.command("bash", "-ec", script), env=env)
    for line in "".join(code_blocks("tutorial.md", "text")).splitlines():
        assert line in said
    assert "PENDING" in said
    assert git(tmp_path / "runs", "status", "--short") == ""
    assert sorted(os.listdir(tmp_path / "runs/out")) == ["dino"]


def test_actionlint_passes_on_the_documented_workflow_with_this_action(project):
    (workflow,) = (block for block in code_blocks("review.md", "yaml") if "runs-on" in block)
    git(project.root, "init", "--quiet")
    project.write("action/action.yml", (REPOSITORY / "action.yml").read_bytes())
    # As a local action, its inputs and outputs are checked too.
    for name, text in (("as-written", workflow), ("local", workflow.replace("OWNER/tao-compile@REVISION", "./action"))):
        project.write(f".github/workflows/{name}.yml", text)
    assert run_in(project.root, program("actionlint")) == ""


def test_the_actions_scripts_annotate_and_summarise_in_a_shallow_clone(tmp_path):
    project = Project(tmp_path / "origin/ml")
    project.write("tao.yaml", PROJECT)
    origin = tmp_path / "origin"

    def commit(recipe, old, new):
        project.replace(recipe, old, new)
        project.build()
        commit_all(origin)
        return git(origin, "rev-parse", "HEAD").strip()

    # Main moves on after the pull request was opened.
    base = commit("dino.yaml", "12", "12")
    head = commit("dino.yaml", "12", "13")
    git(origin, "reset", "--quiet", "--hard", base)
    commit("grpo.yaml", "example/model", "example/other")
    git(origin, "merge", "--no-edit", head)
    git(tmp_path, "clone", "--quiet", "--depth=1", origin.as_uri(), "clone")
    (tmp_path / "tao-compile").mkdir()
    (tmp_path / "tao-compile/bin").symlink_to(os.path.dirname(sys.executable))  # in place of the install step
    files = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "GITHUB_OUTPUT": str(tmp_path / "output")}
    env = git_environment(
        RUNNER_TEMP=str(tmp_path), BASE="", EVENT_BASE=base, PULL_HEAD=head, STRICT="--strict", **files
    )
    _, check, summarise = (["bash", "-eo", "pipefail", "-c", step["run"]] for step in ACTION["runs"]["steps"])

    run_in(tmp_path / "clone/ml", *check, env=env)
    run_in(tmp_path / "clone/ml", *summarise, env=env)
    assert "| `train.num_epochs` | `12` | `13` |" in (tmp_path / "summary").read_text()
    assert "1 replaced" in (tmp_path / "summary").read_text()
    assert os.path.exists((tmp_path / "output").read_text().strip().removeprefix("summary="))

    (tmp_path / "clone/ml/dino.yaml").write_text(project.read("dino.yaml").replace("gpus: 4", "gpus: 16"))
    assert "::error file=ml/dino.yaml,line=1," in run_in(tmp_path / "clone/ml", *check, env=env, status=1)


def test_the_gitlab_jobs_commands(project):
    (job,) = (yaml.safe_load(block) for block in code_blocks("review.md", "yaml") if "artifacts" in block)
    project.write("tao.yaml", PROJECT)
    commit_all(project.root)
    project.build()
    install, *commands = job["training-runs"]["script"]
    assert shlex.split(install)[:2] == ["pip", "install"]
    run_in(project.root, "bash", "-ec", "\n".join(commands), env=git_environment(CI_MERGE_REQUEST_DIFF_BASE_SHA="main"))
    assert "2 started" in project.read("runs.md")
