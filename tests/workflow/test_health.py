"""The health rules as they are written to out/, run in real Lua and CEL interpreters."""

import itertools
import json

import celpy
import pytest
import yaml

from support.needs import program
from support.project import PROJECT, Project, load_all
from support.tools import output_of

PHASES = [
    "New",
    "Initializing",
    "Waiting",
    "Running",
    "Suspending",
    "Suspended",
    "Retrying",
    "Complete",
    "Failed",
    "ValidationFailed",
]
JOB_STATUSES = ["PENDING", "RUNNING", "STOPPED", "SUCCEEDED", "FAILED"]
IN_FLUX = {"Healthy": "current", "Degraded": "failed", "Progressing": None, "Suspended": None}


def ray_jobs():
    for daemon, phase, job in itertools.product((False, True), (None, *PHASES), (None, *JOB_STATUSES)):
        if (phase, job) == (("Running", "RUNNING") if daemon else ("Complete", "SUCCEEDED")):
            health = "Healthy"
        elif phase in ("Complete", "Failed", "ValidationFailed"):
            health = "Degraded"
        else:
            health = "Suspended" if phase == "Suspended" else "Progressing"
        status = {key: value for key, value in (("jobDeploymentStatus", phase), ("jobStatus", job)) if value}
        yield {"metadata": {"labels": {"tao-compile/long-lived": "true"}} if daemon else {}, "status": status}, health


def having(health, *conditions, **status):
    listed = [{"type": kind, "status": value} for kind, value in conditions]
    return {"metadata": {}, "status": status | {"conditions": listed}}, health


CASES = {
    "ray.io_RayJob": list(ray_jobs()),
    "ray.io_RayCluster": [
        having("Progressing"),
        having("Healthy", state="ready"),
        having("Degraded", state="failed"),
        having("Suspended", state="suspended"),
    ],
    "jobset.x-k8s.io_JobSet": [
        having("Progressing"),
        having("Healthy", ("Completed", "True"), terminalState="Completed"),
        having("Degraded", ("Failed", "True"), terminalState="Failed"),
    ],
    "batch_Job": [
        having("Suspended", ("Suspended", "True")),
        having("Progressing", ("Suspended", "False")),
        having("Healthy", ("Suspended", "False"), ("Complete", "True")),
        having("Degraded", ("FailureTarget", "True"), ("Failed", "True")),
    ],
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("health"))
    project.write("tao.yaml", "gitops: flux\n" + PROJECT)
    project.build()
    cel = load_all(project.read("out/_gitops/default/grpo.yaml"))[0]["spec"]["healthCheckExprs"]
    project.write("tao.yaml", "gitops: argocd\nrepository: {url: git@example.com:runs}\n" + PROJECT)
    project.build()
    lua = yaml.safe_load(project.read("out/_argocd/health.yaml"))["data"]
    return lua, {f"{rule['apiVersion'].partition('/')[0]}_{rule['kind']}": rule for rule in cel}


def in_lua(value):
    if type(value) is dict:
        return "{" + ", ".join(f"[{json.dumps(key)}] = {in_lua(item)}" for key, item in value.items()) + "}"
    return "{" + ", ".join(map(in_lua, value)) + "}" if type(value) is list else json.dumps(value)


@pytest.mark.parametrize("kind", CASES)
def test_lua(rules, kind):
    cases = [*CASES[kind], ({"metadata": {}}, "Progressing")]
    # Argo CD opens none of Lua's libraries but the base and table ones.
    script = f"local function health(obj)\n{rules[0][f'resource.customizations.health.{kind}']}end\nstring = nil\n"
    script += "".join(f"print(health({in_lua(made)}).status)\n" for made, _ in cases)
    assert output_of(program("lua"), "-", input=script.encode()).split() == [health for _, health in cases]


@pytest.mark.parametrize("kind", list(CASES)[:3])  # Flux knows Jobs
def test_cel(rules, kind):
    cel = celpy.Environment()
    programs = {name: cel.program(cel.compile(rules[1][kind][name])) for name in ("failed", "current")}
    for made, health in CASES[kind]:
        fields = {key: celpy.json_to_cel(value) for key, value in made.items()}
        true = [name for name, expression in programs.items() if expression.evaluate(fields)]
        assert true == ([IN_FLUX[health]] if IN_FLUX[health] else []), made
