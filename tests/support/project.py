"""A scratch project, driven through the command line."""

import contextlib
import json
import textwrap
from pathlib import Path

import yaml
from click.testing import CliRunner

from support.needs import REPOSITORY
from tao_compile.cli import cli

INFRA = """\
profile: gb300
namespace: default
image: example.com/train:1
scheduler: {kind: kai, queue: research}
workspace: {kind: pvc, pvcName: workspace, mountPath: /mnt/work}
"""
GRPO = """\
defaults: base.yaml
policy:
  model_name: example/model
cluster:
  num_nodes: 4
  gpus_per_node: 4
"""
DINO = """\
tao: {model: dino, action: train, nodes: 2, gpus: 4}
train:
  num_epochs: 12
"""
PROJECT = """\
runs:
  grpo: {recipe: grpo.yaml, infra: infra.yaml}
  dino: {recipe: dino.yaml, infra: infra.yaml}
"""


def load_all(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def only(objects, kind):
    (found,) = (made for made in objects if made["kind"] == kind)
    return found


def by_identity(objects):
    return {(made["kind"], made["metadata"]["name"]): made for made in objects}


def pod_templates(made):
    """Every pod template in an object, the Ray head's first."""
    spec = made.get("spec", {})
    if made["kind"] in ("RayJob", "RayCluster"):
        cluster = spec if made["kind"] == "RayCluster" else spec.get("rayClusterSpec")
        return (
            [group["template"] for group in (cluster["headGroupSpec"], *cluster.get("workerGroupSpecs", ()))]
            if cluster
            else []
        )
    if made["kind"] == "JobSet":
        return [job["template"]["spec"]["template"] for job in spec["replicatedJobs"]]
    return [spec["template"]] if made["kind"] in ("Job", "Deployment") else []


def environment(template):
    return {
        entry["name"]: entry.get("value", entry.get("valueFrom"))
        for entry in template["spec"]["containers"][0].get("env", ())
    }


class Project:
    """Starts with base.yaml, grpo.yaml, dino.yaml and infra.yaml, which compile without a diagnostic."""

    def __init__(self, root):
        self.root = Path(root)
        self.write("base.yaml", (REPOSITORY / "examples/nemo-rl/base.yaml").read_text())
        self.write("grpo.yaml", GRPO)
        self.write("dino.yaml", DINO)
        self.write("infra.yaml", INFRA)

    def write(self, name, content):
        """Text is dedented; a dict is written as YAML."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = yaml.safe_dump(content, sort_keys=False)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def append(self, name, text):
        return self.write(name, self.read(name) + textwrap.dedent(text))

    def replace(self, name, old, new):
        assert old in self.read(name)
        return self.write(name, self.read(name).replace(old, new).encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def tree(self, folder="out"):
        top = self.root / folder
        return {str(path.relative_to(top)): path.read_bytes() for path in sorted(top.rglob("*")) if path.is_file()}

    def record(self, run):
        return json.loads(self.read(f"out/{run}/run.json"))

    def run(self, *arguments, status=None, folder="."):
        """Runs tao-compile. A traceback fails the test."""
        with contextlib.chdir(self.root / folder):
            result = CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)
        assert status in (None, result.exit_code), result.stderr
        return result

    def build(self, *arguments):
        return self.run("build", *arguments, status=0)

    def check(self, *arguments):
        """The diagnostics, from `check --report json`."""
        result = self.run("check", *arguments, "--report", "json")
        diagnostics = json.loads(result.stdout)
        assert result.exit_code == any(found["severity"] == "error" for found in diagnostics)
        return diagnostics

    def places(self, *arguments):
        """Each diagnostic as (rule, file, line)."""
        return [(found["rule"], found["file"], found["line"]) for found in self.check(*arguments)]

    def render(self, recipe, *arguments, infra="infra.yaml"):
        return load_all(self.run("render", recipe, *arguments, *(["--infra", infra] if infra else []), status=0).stdout)

    def resolve(self, *arguments):
        return json.loads(self.run("resolve", *arguments, "--json", status=0).stdout)
