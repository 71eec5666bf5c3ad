"""The shipped profiles, and `tao-compile profiles`."""

import json
import re

import pytest
import yaml

from support.needs import REPOSITORY
from support.project import only, pod_templates

FILES = sorted((REPOSITORY / "profiles").rglob("*.yaml"))
GPU_TAINT = {"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}


def resolved(project, name):
    return yaml.safe_load(project.run("profiles", name, status=0).stdout)


def node(labels, gpus=0, taints=(), **resources):
    allocatable = {"cpu": "191450m", "memory": "2052371068Ki", "pods": "110", "nvidia.com/gpu": str(gpus), **resources}
    return {
        "kind": "Node",
        "metadata": {"labels": {"kubernetes.io/arch": "amd64", **labels}},
        "spec": {"taints": list(taints)},
        "status": {"allocatable": allocatable, "nodeInfo": {"kubeletVersion": "v1.33.4-eks-1"}},
    }


def drafted(project, nodes, *flags):
    """The draft, resolved, once both workloads have compiled on it."""
    project.write("nodes.json", json.dumps({"kind": "List", "items": nodes}).encode())
    project.write("profiles/site.yaml", project.run("profiles", "--from-nodes", "nodes.json", *flags, status=0).stdout)
    for recipe in ("grpo.yaml", "dino.yaml"):
        assert project.render(recipe, "infra.fit=true", "--profile", "site")
    return resolved(project, "site")


@pytest.mark.parametrize("path", [path for path in FILES if path.stem != "local"], ids=lambda path: path.stem)
def test_every_source_that_a_profile_cites_is_listed_in_it(path):
    text = path.read_text()
    listed = set(re.findall(r"^# \[([A-Z0-9-]+)\] \S", text, re.MULTILINE))
    assert listed and listed == set(re.findall(r"\[([A-Z0-9-]+)\]", re.sub(r"(?m)^# \[.*", "", text)))


def test_the_table_has_every_profile_and_the_projects_own(project):
    project.write("profiles/site.yaml", {"defaults": "gb300", "description": "Ours"})
    header, *lines = project.run("profiles", status=0).stdout.splitlines()
    rows = {line.split()[0]: re.split(r"  +", line) for line in lines}
    assert header.split()[:2] == ["NAME", "GPUS"]
    assert set(rows) == {"site", *(path.stem for path in FILES if path.parent.name == "profiles")}
    assert rows["site"] == ["site", "4", "arm64", "18 nodes", "8 roce.networking.k8s.aws", "project", "Ours"]
    assert json.loads(project.run("profiles", "--json").stdout)["aws-p5"] == resolved(project, "aws-p5")


def test_a_broken_profile_is_located_and_the_others_are_listed(project):
    project.write("profiles/site.yaml", "defaults: h100\ngups: 4\n")
    result = project.run("profiles", status=1)
    assert "gb300" in result.stdout and "profiles/site.yaml:2" in result.stderr
    assert "gb300" in project.run("profiles", "gb30", status=1).stderr


def test_a_profile_may_extend_the_shipped_one_of_its_name(project):
    project.write("profiles/h100.yaml", "defaults: h100\nversions: {kubernetes: 1.30}\n")
    profile = resolved(project, "h100")
    assert (profile["gpus"], profile["versions"]) == (8, {"kubernetes": "1.30"})


def test_gke_pods_get_the_providers_network(project):
    job = only(project.render("dino.yaml", "tao.gpus=8", "--profile", "gke-a4"), "Job")
    (template,) = pod_templates(job)
    interfaces = json.loads(template["metadata"]["annotations"]["networking.gke.io/interfaces"])
    assert [one["network"] for one in interfaces] == ["default", *(f"rdma-{index}" for index in range(8))]
    assert template["spec"]["nodeSelector"] == {"cloud.google.com/gke-accelerator": "nvidia-b200"}
    mounts = {mount["mountPath"] for mount in template["spec"]["containers"][0]["volumeMounts"]}
    assert {"/usr/local/gib", "/usr/local/nvidia"} <= mounts


def test_a_draft_extends_the_provider_and_drops_what_the_nodes_lack(project):
    labels = {"node.kubernetes.io/instance-type": "p5.48xlarge", "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}
    nodes = [node(labels, 8, [GPU_TAINT], **{"vpc.amazonaws.com/efa": "16"}) for _ in range(3)]
    nodes[0]["spec"]["taints"] += [{"key": "broken", "effect": "NoSchedule"}]
    nodes[1]["status"]["allocatable"]["cpu"] = "100"
    profile = drafted(project, [node({}), *nodes, node({"nvidia.com/gpu.product": "NVIDIA-L4"}, 1)])
    assert "defaults: aws-p5\n" in project.read("profiles/site.yaml") and "NVIDIA-L4" in project.read(
        "profiles/site.yaml"
    )
    assert (profile["gpus"], profile["nodes"], profile["versions"]) == (8, 3, {"kubernetes": "1.33"})
    assert profile["network"]["resources"] == {"vpc.amazonaws.com/efa": "16"}
    assert profile["taints"] == [GPU_TAINT] and profile["tolerations"] == [GPU_TAINT | {"operator": "Equal"}]
    assert (profile["allocatable"]["cpu"], profile["worker"]["requests"]["cpu"]) == ("100", 85)


def test_a_draft_measures_cliques_and_takes_no_other_sites_settings(project):
    labels = {"nvidia.com/gpu.product": "NVIDIA-GB300", "kubernetes.io/arch": "arm64"}
    profile = drafted(project, [node(labels | {"nvidia.com/gpu.clique": f"u.{index // 9}"}, 4) for index in range(14)])
    assert profile["nvlink"] == {"nodes": 9, "label": "nvidia.com/gpu.clique", "computeDomain": True}
    assert "claims" not in profile["network"]


def test_a_draft_of_an_unknown_pool_chosen_by_label(project):
    small = node({"nvidia.com/gpu.product": "NEW", "pool": "089"}, 4, **{"rdma/shared_ib": "63"})
    profile = drafted(project, [*[small] * 4, *[node({}, 8)] * 9], "-l", "pool=089")
    assert profile["nodeSelector"] == {"nvidia.com/gpu.product": "NEW", "pool": "089"}
    assert profile["network"] == {"resources": {"rdma/shared_ib": 1}, "capabilities": ["IPC_LOCK"]}


def test_a_draft_of_a_cluster_without_gpus_is_local(project):
    assert drafted(project, [node({})])["notice"] == resolved(project, "local")["notice"]


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff", b"[]", b"null", b'{"items": []}', b'{"items": [7]}', b'{"items": [{"kind": "Pod", "status": {}}]}']
    + [json.dumps({"items": [node({}, gpus)]}).encode() for gpus in ("many", 1000)],
)
def test_what_is_not_a_node_list_is_an_error(project, content):
    project.write("nodes.json", content)
    result = project.run("profiles", "--from-nodes", "nodes.json", status=1)
    assert "nodes.json:1" in result.stderr and not result.stdout
