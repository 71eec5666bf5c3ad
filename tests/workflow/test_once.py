"""A run happens once, on the real API server. Tests play KubeRay and the kubelet by patching statuses."""

import json
import subprocess

import pytest

from support.cluster import eventually
from support.project import PROJECT
from support.tools import helm

KINDS = "rayjobs,jobs,configmaps,services,computedomains,resourceclaimtemplates"


def with_kustomize(project, cluster, _namespace):
    for run in ("grpo", "dino"):
        cluster.kubectl("apply", "--server-side", "--kustomize", project.root / f"out/{run}/base")


def with_helm(major):
    def upgrade(project, cluster, namespace):
        out = project.root / "out"
        for run in ("grpo", "dino"):
            words = ["upgrade", "--install", run, out / "_chart", "-f", out / run / "helm/values.yaml", "-n", namespace]
            result = subprocess.run(
                cluster.command(helm(major), *words), capture_output=True, env=cluster.env, check=False
            )
            assert result.returncode == 0, result.stderr

    return upgrade


def finish(cluster, namespace, project):
    ids = {run: project.record(run)["variants"]["base"]["id"] for run in ("grpo", "dino")}

    def patch(kind, name, status):
        cluster.kubectl("patch", kind, name, "-n", namespace, "--subresource=status", "--type=merge", "-p", status)

    patch("rayjob", ids["grpo"], json.dumps({"status": {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED"}}))
    for pod in eventually(lambda: len(pods := cluster.get("pods", "-n", namespace)["items"]) == 2 and pods):
        patch("pod", pod["metadata"]["name"], '{"status": {"phase": "Succeeded"}}')
    eventually(lambda: cluster.get("job", ids["dino"], "-n", namespace)["status"].get("completionTime"))


@pytest.mark.parametrize("apply", [with_kustomize, with_helm(3), with_helm(4)], ids=["kustomize", "helm3", "helm4"])
def test_only_a_changed_run_starts_and_the_old_one_stays(project, cluster, apply):
    namespace = cluster.namespace()
    project.replace("infra.yaml", "namespace: default", f"namespace: {namespace}")
    project.write("tao.yaml", "formats: [kustomize, helm]\n" + PROJECT)

    def applied():
        project.build()
        apply(project, cluster, namespace)
        return live()

    def live():
        items = cluster.get(KINDS, "-n", namespace, "-l", "tao-compile/id")["items"]
        return {
            (made["kind"], made["metadata"]["name"]): (
                *map(made["metadata"].get, ("uid", "generation", "deletionTimestamp", "labels", "annotations")),
                made.get("spec", made.get("data")),
            )
            for made in items
        }

    first = applied()
    assert applied() == first

    finish(cluster, namespace, project)
    project.append("grpo.yaml", "# a comment\n")
    project.append("dino.yaml", "# a comment\n")
    assert applied() == first
    assert [pod["status"]["phase"] for pod in cluster.get("pods", "-n", namespace)["items"]] == ["Succeeded"] * 2
    assert cluster.get("rayjobs", "-n", namespace)["items"][0]["status"]["jobDeploymentStatus"] == "Complete"

    before = first
    for recipe, old, new, kind in (("grpo.yaml", "/model", "/other", "RayJob"), ("dino.yaml", "12", "13", "Job")):
        project.replace(recipe, old, new)
        after = applied()
        assert {key: after.get(key) for key in before} == before
        assert [made for made, _ in after.keys() - before.keys() if made.endswith("Job")] == [kind]
        before = after
