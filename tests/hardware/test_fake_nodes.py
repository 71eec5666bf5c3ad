"""The real scheduler places our pods on nodes shaped like a profile. The test plays KubeRay and the DRA drivers."""

import json
from collections import Counter

import pytest

from support.cluster import eventually
from support.project import only

CLIQUE = "nvidia.com/gpu.clique"
CHANNEL = "compute-domain-default-channel.nvidia.com"
OURS = {"test": "fake-nodes"}


def cluster_wide(api, kind, name, **body):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": OURS}, **body}


def fake_node(name, labels, taints, capacity):
    ready = [{"type": "Ready", "status": "True"}]
    capacity = {"cpu": "140", "memory": "924Gi", "pods": "110"} | capacity
    status = {"capacity": capacity, "allocatable": capacity, "conditions": ready}
    node = cluster_wide("v1", "Node", name, spec={"taints": taints}, status=status)
    node["metadata"]["labels"] = OURS | labels | {"kubernetes.io/hostname": name}
    return node


def resource_slice(node, driver, count):
    spec = {
        "driver": driver,
        "nodeName": node,
        "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"device-{index}"} for index in range(count)],
    }
    return cluster_wide("resource.k8s.io/v1", "ResourceSlice", f"{node}-{driver}", spec=spec)


class Site:
    def __init__(self, project, cluster):
        self.project, self.cluster, self.namespace = project, cluster, cluster.namespace()
        self.cliques = {}
        # The scheduler waits for the workspace's claim to be bound.
        storage = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        volume = storage | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/workspace"}}
        claim = storage | {"volumeName": self.namespace, "resources": {"requests": {"storage": "1Gi"}}}
        metadata = {"name": "workspace", "namespace": self.namespace}
        cluster.apply([cluster_wide("v1", "PersistentVolume", self.namespace, spec=volume)])
        cluster.apply([{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": claim}])

    def add_nodes(self, profile_name, *cliques):
        self.profile_name = profile_name
        profile = json.loads(self.project.run("profiles", profile_name, "--json", status=0).stdout)
        network = profile.get("network", {})
        devices = {claim["deviceClass"]: claim["count"] for claim in network.get("claims", {}).values()}
        devices |= {CHANNEL: 1} if "nvlink" in profile else {}
        capacity = {"nvidia.com/gpu": profile["gpus"]} | network.get("resources", {}) | profile.get("allocatable", {})
        taints = [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]
        made = [fake_node("fake-cpu", {}, [], {})]
        for name in devices:
            selectors = [{"cel": {"expression": f'device.driver == "{name}"'}}]
            made.append(cluster_wide("resource.k8s.io/v1", "DeviceClass", name, spec={"selectors": selectors}))
        # Interleaved, so that taking nodes in order would cross cliques.
        for index, clique in sorted((index, clique) for clique, size in enumerate(cliques) for index in range(size)):
            name = f"fake-{index}-{clique}"
            self.cliques[name] = clique
            made.append(fake_node(name, profile["nodeSelector"] | {CLIQUE: f"c.{clique}"}, taints, capacity))
            made += [resource_slice(name, driver, count) for driver, count in devices.items()]
        self.cluster.kubectl("create", objects=made)
        eventually(lambda: "not-ready" not in str([node["spec"] for node in self.mine("nodes")]))

    def mine(self, kind):
        return self.cluster.get(kind, "-l", "test=fake-nodes")["items"]

    def items(self, kind, *words):
        return self.cluster.get(kind, "-n", self.namespace, *words)["items"]

    def start(self, *words):
        """The run's pods, once all are bound."""
        settings = (
            f"infra.namespace={self.namespace}",
            "~infra.scheduler",
            "infra.placement.nodeSelector.test=fake-nodes",
        )
        objects = self.project.render(*words, *settings, "--profile", self.profile_name)
        main, made = objects[-1], list(objects)
        for domain in (one for one in objects if one["kind"] == "ComputeDomain"):
            metadata = {"name": domain["spec"]["channel"]["resourceClaimTemplate"]["name"], "namespace": self.namespace}
            spec = {"spec": {"devices": {"requests": [{"name": "channel", "exactly": {"deviceClassName": CHANNEL}}]}}}
            made.insert(
                0,
                {
                    "apiVersion": "resource.k8s.io/v1",
                    "kind": "ResourceClaimTemplate",
                    "metadata": metadata,
                    "spec": spec,
                },
            )
        pods = self.ray_pods(only(objects, "RayJob")) if main["kind"] == "RayJob" else []
        self.cluster.apply(made + pods)
        count = len(pods) or main["spec"]["completions"]

        def bound():
            found = self.items("pods", "-l", f"tao-compile/id={main['metadata']['name']}")
            return len(found) == count and all("nodeName" in pod["spec"] for pod in found) and found

        return eventually(bound)

    def ray_pods(self, job):
        spec, pods = job["spec"]["rayClusterSpec"], []
        for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
            for index in range(group.get("replicas", 1)):
                name = f"{job['metadata']['name']}-{group.get('groupName', 'head')}-{index}"
                metadata = group["template"]["metadata"] | {"name": name, "namespace": self.namespace}
                pods.append(
                    {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": group["template"]["spec"]}
                )
        # Across the groups, as the worst order would be.
        return sorted(pods, key=lambda pod: pod["metadata"]["name"].rpartition("-")[2])

    def cliques_of(self, pods):
        """The cliques of each group of GPU pods."""
        groups = {}
        for pod in pods:
            if "-head-" not in pod["metadata"]["name"]:
                group = pod["metadata"].get("ownerReferences", [{}])[0].get("name")
                group = group or pod["metadata"]["name"].rpartition("-")[0]
                groups.setdefault(group, set()).add(self.cliques[pod["spec"]["nodeName"]])
        return list(groups.values())

    def remove(self):
        self.cluster.kubectl("delete", "jobs", "--all", "-n", self.namespace, "--wait=false")
        self.cluster.kubectl(
            "delete", "pods", "--all", "-n", self.namespace, "--force", "--grace-period=0", "--wait=false"
        )
        self.cluster.kubectl("delete", "nodes,resourceslices,deviceclasses,pv", "-l", "test=fake-nodes", "--wait=false")
        self.cluster.kubectl("delete", "namespace", self.namespace, "--wait=false")
        # A later test may reuse these devices' names.
        eventually(lambda: not self.items("resourceclaims"))


@pytest.fixture
def site(project, cluster):
    site = Site(project, cluster)
    yield site
    site.remove()


def test_runs_are_bound_with_their_claims_each_in_one_clique(site):
    site.add_nodes("gb300", 5, 5)
    ray, tao = site.start("grpo.yaml"), site.start("dino.yaml", "tao.nodes=3")
    # The first run left one node of its clique free, which would have trapped the second.
    assert sorted(map(tuple, site.cliques_of(ray + tao))) == [(0,), (1,)]
    allocated = Counter(
        (result["pool"], result["driver"])
        for claim in site.items("resourceclaims")
        for result in claim["status"]["allocation"]["devices"]["results"]
    )
    nodes = [pod["spec"]["nodeName"] for pod in ray + tao if "-head-" not in pod["metadata"]["name"]]
    assert len(nodes) == 7
    assert allocated == {(node, CHANNEL): 1 for node in nodes} | {
        (node, "roce.networking.k8s.aws"): 8 for node in nodes
    }


def test_the_segments_of_a_run_that_fills_every_clique_do_not_crowd_each_other(site):
    site.project.write("profiles/site.yaml", {"defaults": "gb300-nvl72", "nvlink": {"nodes": 5}})
    site.add_nodes("site", 5, 5)
    cliques = site.cliques_of(site.start("grpo.yaml", "cluster.num_nodes=8", "cluster.segment_size=2"))
    assert sorted(map(tuple, cliques)) == [(0,), (0,), (1,), (1,)]


def test_pods_with_device_plugin_resources_are_bound(site):
    site.add_nodes("aws-p5", 2)
    pods = site.start("dino.yaml", "tao.gpus=8")
    assert len({pod["spec"]["nodeName"] for pod in pods}) == 2
