"""Each label and annotation is on the object that its scheduler reads it from, and each claim on the right pod."""

import pytest

from support.project import only, pod_templates

CLIQUE = "nvidia.com/gpu.clique"
KINDS = {
    "RayJob": ("grpo.yaml",),
    "RayCluster": ("grpo.yaml", "infra.launch.mode=bringup"),
    "Job": ("dino.yaml",),
    "JobSet": ("dino.yaml", "infra.restarts=1"),
}
KAI_TOPOLOGY = {"kai.scheduler/topology": "gb300-topology", "kai.scheduler/topology-required-placement": CLIQUE}
REQUIRED, PREFERRED = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))
each_kind = pytest.mark.parametrize("kind", KINDS)


def under(project, scheduler, kind, *words):
    recipe, *flags = KINDS[kind]
    objects = project.render(recipe, f"infra.scheduler.kind={scheduler}", *words, *flags)
    return only(objects, kind), objects


def starting(holder, field, prefix):
    return {key: value for key, value in holder.get("metadata", {}).get(field, {}).items() if key.startswith(prefix)}


def worker_groups(made):
    return made["spec"].get("rayClusterSpec", made["spec"])["workerGroupSpecs"]


def with_versions(project, **versions):
    project.write("profiles/site.yaml", {"defaults": "gb300", "versions": versions})
    return "infra.profile=site"


@each_kind
def test_kai(project, kind):
    made, _ = under(project, "kai", kind, "infra.priority=build", "infra.scheduler.preemptible=false")
    labels = {"kai.scheduler/queue": "research", "kai.scheduler/preemptibility": "non-preemptible"}
    templates = pod_templates(made)
    for holder in (made, *templates):
        assert starting(holder, "labels", "kai") == labels
        assert holder["metadata"]["labels"]["priorityClassName"] == "build"
    assert {template["spec"]["schedulerName"] for template in templates} == {"kai-scheduler"}
    on_owner, *on_pods = (starting(holder, "annotations", "kai") for holder in (made, *templates))
    if kind == "Job":
        assert (on_owner, on_pods) == (KAI_TOPOLOGY | {"kai.scheduler/batch-min-member": "2"}, [{}])
    elif kind == "JobSet":
        assert (on_owner, on_pods) == ({}, [{}])
        assert starting(made["spec"]["replicatedJobs"][0]["template"], "annotations", "kai") == KAI_TOPOLOGY
    else:
        assert (on_owner, on_pods) == ({}, [{}, KAI_TOPOLOGY])


def test_an_older_kai_gets_what_it_understands(project):
    made, _ = under(project, "kai", "JobSet", with_versions(project, kai="0.15"))
    assert starting(made, "annotations", "kai") == KAI_TOPOLOGY | {"kai.scheduler/batch-min-member": "2"}
    worker = pod_templates(under(project, "kai", "RayJob", with_versions(project, kai="0.13"))[0])[1]
    assert not starting(worker, "annotations", "kai") and worker["spec"]["affinity"]["podAffinity"][REQUIRED]


@each_kind
def test_kueue(project, kind):
    made, _ = under(project, "kueue", kind, "infra.priority=high")
    labels = {"kueue.x-k8s.io/queue-name": "research", "kueue.x-k8s.io/priority-class": "high"}
    assert starting(made, "labels", "kueue") == labels and "suspend" not in made["spec"]
    *heads, worker = pod_templates(made)
    assert starting(worker, "annotations", "kueue") == {"kueue.x-k8s.io/podset-required-topology": CLIQUE}
    assert not any(starting(holder, "annotations", "kueue") for holder in (made, *heads))
    for template in (*heads, worker):
        assert not starting(template, "labels", "kueue")
        assert not {"schedulerName", "priorityClassName", "affinity"} & template["spec"].keys()


@each_kind
def test_volcano(project, kind):
    made, objects = under(project, "volcano", kind, "infra.priority=high", "infra.scheduler.tier=1")
    templates = pod_templates(made)
    assert {template["spec"]["schedulerName"] for template in templates} == {"volcano"}
    assert templates[-1]["spec"]["affinity"]["podAffinity"][REQUIRED][0]["topologyKey"] == CLIQUE
    if kind.startswith("Ray"):
        assert starting(made, "labels", ("volcano", "ray.io")) == {
            "volcano.sh/queue-name": "research",
            "volcano.sh/network-topology-mode": "hard",
            "volcano.sh/network-topology-highest-tier-allowed": "1",
            "ray.io/priority-class-name": "high",
        }
        assert "PodGroup" not in {one["kind"] for one in objects}
        return
    group = only(objects, "PodGroup")
    assert templates[0]["metadata"]["annotations"]["scheduling.k8s.io/group-name"] == group["metadata"]["name"]
    assert group["spec"] == {
        "minMember": 2,
        "minResources": {"nvidia.com/gpu": "8"},
        "queue": "research",
        "priorityClassName": "high",
        "networkTopology": {"mode": "hard", "highestTierAllowed": 1},
    }


@each_kind
@pytest.mark.parametrize("scheduler", ["default", "kai", "kueue"])
def test_without_topology_pods_follow_each_other_and_none_may_be_evicted(project, scheduler, kind):
    *heads, worker = pod_templates(under(project, scheduler, kind, "infra.scheduler.topologyAware=false")[0])
    assert worker["spec"]["affinity"]["podAffinity"][REQUIRED][0]["topologyKey"] == CLIQUE
    assert not starting(worker, "annotations", ("kai", "kueue"))
    assert not any("affinity" in head["spec"] for head in heads)
    for template in (*heads, worker):
        assert starting(template, "annotations", ("cluster-autoscaler", "karpenter")) == {
            "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
            "karpenter.sh/do-not-disrupt": "true",
        }


SEGMENTS = ("cluster.num_nodes=32", "cluster.segment_size=16", "+env.nemo_gym.num_gpu_nodes=2")


def test_segments_are_worker_groups_under_kai(project):
    groups = worker_groups(under(project, "kai", "RayJob", *SEGMENTS)[0])
    counts = [{group[key] for key in ("replicas", "minReplicas", "maxReplicas")} for group in groups]
    assert counts == [{16}, {16}, {2}] and len({group["groupName"] for group in groups}) == 3
    assert all(starting(group["template"], "annotations", "kai") == KAI_TOPOLOGY for group in groups)


@pytest.mark.parametrize(
    ("profile", "level"), [("gb300", CLIQUE), ("gke-a4x-max", "cloud.google.com/gce-topology-subblock")]
)
def test_segments_are_slices_under_kueue(project, profile, level):
    groups = worker_groups(under(project, "kueue", "RayJob", *SEGMENTS, f"infra.profile={profile}")[0])
    assert [(group["replicas"], starting(group["template"], "annotations", "kueue")) for group in groups] == [
        (32, {"kueue.x-k8s.io/podset-slice-required-topology": level, "kueue.x-k8s.io/podset-slice-size": "16"}),
        (2, {"kueue.x-k8s.io/podset-required-topology": level}),
    ]


@pytest.mark.parametrize(
    ("scheduler", "mark"),
    [("kai", "topology-preferred-placement"), ("kueue", "podset-preferred-topology"), ("default", PREFERRED)],
)
def test_a_run_larger_than_a_domain_only_prefers_few(project, scheduler, mark):
    (group,) = worker_groups(under(project, scheduler, "RayJob", "cluster.num_nodes=32")[0])
    assert mark in str(group) and "required" not in str(group)


@each_kind
def test_claims_go_to_whole_node_pods_only(project, kind):
    made, objects = under(project, "kai", kind)
    *heads, worker = pod_templates(made)
    domain, template = only(objects, "ComputeDomain"), only(objects, "ResourceClaimTemplate")
    assert {claim["name"]: claim["resourceClaimTemplateName"] for claim in worker["spec"]["resourceClaims"]} == {
        "compute-domain-channel": domain["spec"]["channel"]["resourceClaimTemplate"]["name"],
        "roce-channel": template["metadata"]["name"],
    }
    used = worker["spec"]["containers"][0]["resources"]["claims"]
    assert used == [{"name": "compute-domain-channel"}, {"name": "roce-channel"}]
    assert not any("claim" in str(head["spec"]["containers"]) or "resourceClaims" in head["spec"] for head in heads)


@pytest.mark.parametrize("words", [("dino.yaml", "tao.gpus=2"), ("grpo.yaml", "cluster.gpus_per_node=2")])
def test_part_of_a_node_gets_its_share_and_no_claims(project, words):
    objects = project.render(*words)
    assert not {"ComputeDomain", "ResourceClaimTemplate"} & {made["kind"] for made in objects}
    pod = pod_templates(objects[-1])[-1]["spec"]
    assert "resourceClaims" not in pod
    assert pod["containers"][0]["resources"]["requests"] == {"cpu": "60", "memory": "425Gi", "nvidia.com/gpu": "2"}


def test_each_run_has_claims_of_its_own(project):
    first, second = (project.render("dino.yaml", f"train.num_epochs={epochs}") for epochs in (1, 2))
    assert not {made["metadata"]["name"] for made in first} & {made["metadata"]["name"] for made in second}


DEVICES = {"deviceClassName": "roce.networking.k8s.aws", "count": 8}


@pytest.mark.parametrize(
    ("kubernetes", "api", "fields"),
    [("1.32", "v1beta1", DEVICES), ("1.33", "v1beta2", {"exactly": DEVICES}), ("1.36", "v1", {"exactly": DEVICES})],
)
def test_claim_templates_use_the_api_that_the_cluster_serves(project, kubernetes, api, fields):
    made = only(project.render("dino.yaml", with_versions(project, kubernetes=kubernetes)), "ResourceClaimTemplate")
    assert made["apiVersion"] == f"resource.k8s.io/{api}"
    assert made["spec"]["spec"]["devices"]["requests"] == [{"name": "roce", **fields}]


@pytest.mark.parametrize(("driver", "nodes"), [("25.3.2", 4), ("25.8.0", 0), ("0.4.1", 0)])
def test_only_an_old_driver_is_told_the_node_count(project, driver, nodes):
    objects = project.render("grpo.yaml", with_versions(project, draDriver=driver))
    assert only(objects, "ComputeDomain")["spec"]["numNodes"] == nodes


def test_pods_without_gpus_can_run_where_placement_sends_them(project):
    def specs():
        head = pod_templates(project.render("grpo.yaml", "--profile", "gb200")[-1])[0]["spec"]
        return head, project.render("--dev-pod", "--user", "researcher", "--profile", "gb200")[-1]["spec"]

    project.append("infra.yaml", "placement:\n  nodeSelector: {pool: gpu}\n")
    head, dev = specs()
    assert head["tolerations"] == dev["tolerations"] == [{"key": "nvidia.com/gpu", "operator": "Exists"}]
    assert list(dev["affinity"]["nodeAffinity"]) == [PREFERRED]
    project.write("infra.yaml", project.read("infra.yaml") + "  head: {nodeSelector: {pool: cpu}}\n")
    head, dev = specs()
    assert "tolerations" not in head | dev and list(dev["affinity"]["nodeAffinity"]) == [REQUIRED]


def test_a_ray_heads_shared_memory_holds_rays_smallest_default_object_store(project):
    head = pod_templates(project.render("grpo.yaml")[-1])[0]["spec"]
    (size,) = (volume["emptyDir"]["sizeLimit"] for volume in head["volumes"] if volume["name"] == "dshm")
    assert int(size.removesuffix("Gi")) * 2**30 >= 10**10


def test_shared_memory_shrinks_to_fit_a_smaller_pod(project):
    pod = pod_templates(project.render("dino.yaml", "infra.resources.training.worker.memory=32Gi")[-1])[0]["spec"]
    assert {"name": "dshm", "emptyDir": {"medium": "Memory", "sizeLimit": "16Gi"}} in pod["volumes"]


def test_huge_pages_bring_the_request_that_kubernetes_wants(project, cluster):
    project.write("profiles/site.yaml", {"defaults": "gb200", "network": {"resources": {"hugepages-2Mi": "1Gi"}}})
    cluster.assert_accepts(project.render("dino.yaml", "--profile", "site"))


def test_a_share_of_a_node_is_whole_devices_and_whole_pages(project):
    amounts = {"memory": "8Gi", "hugepages-1Gi": "3Gi", "example.com/nic": 3}
    project.write("profiles/site.yaml", {"defaults": "h100", "worker": {"limits": amounts}})
    (template,) = pod_templates(project.render("dino.yaml", "--profile", "site")[-1])
    limits = {"memory": "4Gi", "hugepages-1Gi": "1Gi", "example.com/nic": "1", "nvidia.com/gpu": "4"}
    assert template["spec"]["containers"][0]["resources"]["limits"] == limits
