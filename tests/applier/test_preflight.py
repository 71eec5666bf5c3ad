import json
import subprocess

from applier.helpers import MAIN, create_quickly, thing

CLIQUE = "nvidia.com/gpu.clique"
NVLINK = {"nvlink": {"nodes": 18, "label": CLIQUE}}
UNLIMITED = {"quota": -1, "limit": -1}


def claim(apply, name, mode):
    spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    return thing("v1", "PersistentVolumeClaim", name, apply.namespace, spec=spec)


def test_every_missing_thing_is_reported_at_once_and_nothing_is_applied(apply):
    apply.on_fake_nodes(
        [apply.fake_node(number, labels={"nvidia.com/cuda.driver-version.major": "535"}) for number in range(2)],
        {"network": {"claims": {"roce": {"deviceClass": "absent.example.com", "count": 1}}}},
        imagePullSecrets=["pull"],
        serviceAccount="trainer",
        scheduler={"kind": "kueue", "queue": "vision"},
        workspace={"kind": "pvc", "pvcName": "once", "mountPath": "/work"},
        hf_cache={"kind": "pvc", "pvcName": "cache", "mountPath": "/cache"},
        launch={"secretEnv": {"WANDB_API_KEY": {"name": "wandb", "key": "api-key"}}},
    )
    quota = thing("v1", "ResourceQuota", "team", apply.namespace, spec={"hard": {"requests.nvidia.com/gpu": "4"}})
    apply.add(claim(apply, "once", "ReadWriteOnce"), thing("v1", "Secret", "wandb", apply.namespace), quota)
    apply.tao("true", nodes=2, gpus=4)
    apply.render()
    stderr = apply("submit", "run.yaml", status=1).stderr
    for text in (
        "Secret/pull does not exist",
        "tao-apply secret pull pull",
        "Secret/wandb has no key `api-key`",
        "ServiceAccount/trainer does not exist",
        "PersistentVolumeClaim/cache does not exist",
        "PersistentVolumeClaim/once is ReadWriteOnce",
        "LocalQueue `vision` does not exist",
        "DeviceClass/absent.example.com does not exist",
        "ResourceQuota/team allows 4",
        "error[driver]: 2 of the run's 2 nodes have GPU driver 535",
    ):
        assert text in stderr
    assert apply.names() == {"Secret/wandb"} and not apply.records()
    skipped = apply.findings("--skip-check", "queue", TAO_K8S_SKIP_NODE_RUNTIME_CHECK="1")
    assert "driver" not in skipped and "queue" not in skipped and "quota" in skipped


def test_capacity_is_judged_node_by_node(apply):
    taint = {"key": "reserved", "effect": "NoSchedule"}
    nodes = [apply.fake_node(0), apply.fake_node(1), apply.fake_node(2, gpus=2), apply.fake_node(3, gpus=2)]
    apply.on_fake_nodes([*nodes, apply.fake_node(4, taints=[taint], labels={"pool": "reserved"})])

    def findings(nodes, *overrides, severity="error"):
        apply.tao("true", nodes, gpus=4)
        apply.render("dino.yaml", *overrides)
        return apply.findings(severity=severity)

    assert not findings(2)
    assert "can never fit" in findings(3)  # though the nodes have 12 GPUs between them
    assert "matches the selectors" in findings(1, "infra.placement.nodeSelector.pool=absent")
    assert "taints of its nodes: reserved" in findings(1, "infra.placement.nodeSelector.pool=reserved")

    container = {"name": "other", "image": "i", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
    busy = {"nodeName": nodes[0]["metadata"]["name"], "containers": [container]}
    apply.add(thing("v1", "Pod", "busy", apply.namespace, spec=busy))
    assert "does not fit now" in findings(2)
    queue = thing("scheduling.volcano.sh/v1beta1", "Queue", apply.namespace, spec={})
    apply.add(queue)
    queued = f"infra.scheduler={{kind: volcano, queue: {apply.namespace}}}"
    assert not findings(2, queued)
    assert "does not fit now" in apply.findings(severity="warning")


def test_a_segment_must_fit_one_clique(apply):
    apply.on_fake_nodes(
        [apply.fake_node(number, labels={CLIQUE: f"rack-{number // 2}"}) for number in range(4)], NVLINK
    )
    apply.tao("true", nodes=3, gpus=4)
    apply.render()
    assert f"3 to a value of {CLIQUE}" in apply.findings()
    apply.render("grpo.yaml", "cluster.num_nodes=4", "cluster.gpus_per_node=4", "++cluster.segment_size=2")
    assert not apply.findings()


def test_kai_and_kueue_queues_that_would_never_start_the_run(apply):
    own = apply.namespace
    apply.on_fake_nodes([apply.fake_node(number, labels={CLIQUE: "rack"}) for number in range(2)], NVLINK)
    limits = {"gpu": {"quota": 2, "limit": 4}, "cpu": UNLIMITED, "memory": UNLIMITED}
    group = {"coveredResources": ["nvidia.com/gpu"]}
    group["flavors"] = [{"name": "any", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 4}]}]
    apply.add(
        thing("scheduling.run.ai/v2", "Queue", own, spec={"resources": limits}),
        thing(
            "scheduling.run.ai/v2", "Queue", f"{own}-leaf", spec={"parentQueue": own, "resources": {"gpu": UNLIMITED}}
        ),
        thing("kai.scheduler/v1alpha1", "Topology", own, spec={"levels": [{"nodeLabel": "zone"}]}),
        thing("kueue.x-k8s.io/v1beta2", "ClusterQueue", own, spec={"resourceGroups": [group]}),
        thing("kueue.x-k8s.io/v1beta2", "LocalQueue", "team", own, spec={"clusterQueue": own}),
    )
    apply.tao("true", nodes=2, gpus=4)
    for scheduler, texts in {
        f"kind: kai, queue: {own}, topology: absent": ["only leaves take work", "Topology `absent` does not exist"],
        f"kind: kai, queue: {own}-leaf, topology: {own}, preemptible: false": ["limit of 4", "quota of 2", "no level"],
        "kind: kueue, queue: team": ["never grant more than 4 nvidia.com/gpu"],
    }.items():
        apply.render("dino.yaml", f"infra.scheduler={{{scheduler}}}")
        found = apply.findings()
        assert all(text in found for text in texts), found


def test_a_ray_pod_that_only_a_pod_dry_run_refuses(apply):
    apply.on_fake_nodes([apply.fake_node()])
    objects = apply.render("grpo.yaml")
    objects[-1]["spec"]["unheardOf"] = True
    head = objects[-1]["spec"]["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["volumeMounts"].append({"name": "no-such-volume", "mountPath": "/x"})
    apply.project.write("run.yaml", json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    found = apply.findings()
    assert "unheardOf" in found and "(head) is invalid" in found and "no-such-volume" in found


def test_a_network_policy_that_isolates_the_ranks(apply):
    apply.on_fake_nodes([apply.fake_node()])
    apply.tao("true", nodes=2)
    apply.render()
    policy = ("networking.k8s.io/v1", "NetworkPolicy")
    apply.add(thing(*policy, "closed", apply.namespace, spec={"podSelector": {}, "policyTypes": ["Ingress"]}))
    assert "NetworkPolicy/closed may block ingress" in apply.findings(severity="warning")
    apply.add(
        thing(*policy, "own", apply.namespace, spec={"podSelector": {}, "ingress": [{"from": [{"podSelector": {}}]}]})
    )
    assert not apply.findings(severity="warning")
    apply.kubectl("label", "namespace", apply.namespace, "istio-injection=enabled")
    assert "Istio" in apply.findings(severity="warning")


def test_resuming_a_live_run_is_refused(apply):
    apply.on_fake_nodes([apply.fake_node()])
    earlier = apply.placed("grpo.yaml")["metadata"]["name"]
    apply.render("grpo.yaml", "--resume", earlier)
    assert f"resume: {earlier} is still live" in apply.findings()
    apply.set_status("rayjob", earlier, jobDeploymentStatus="Failed")
    assert not apply.findings()


def test_kinds_that_an_old_cluster_lacks(either):
    profile = {"nvlink": NVLINK["nvlink"] | {"computeDomain": True}}
    either.on_fake_nodes([], profile | {"network": {"claims": {"roce": {"deviceClass": "roce", "count": 1}}}})
    either.tao("true", nodes=2, gpus=4)
    either.render()
    is_old = "v1.29" in either.kubectl("get", "--raw", "/version").stdout
    found = either.findings()
    assert ("does not serve ResourceClaimTemplate" in found) == ("needs Kubernetes 1.32" in found) == is_old


def test_contexts_namespaces_and_permissions(apply):
    apply.on_fake_nodes([apply.fake_node()])
    apply.render()
    assert "TAO_K8S_NAMESPACE says other" in apply.findings(severity="warning", TAO_K8S_NAMESPACE="other")
    assert "--namespace says other" in apply.findings("-n", "other")
    assert "no cluster is configured" in apply("preflight", "run.yaml", status=1, TAO_K8S_CONTEXT="absent").stderr

    config = apply.home / "kubeconfig"
    config.write_text((apply.cluster.folder / "kubeconfig").read_text().replace("user: {", "user: {as: reader, "))
    apply.kubectl("create", "rolebinding", "reader", "--clusterrole=view", "--user=reader")
    command = apply.cluster.command("env", f"KUBECONFIG={config}", *MAIN, "preflight", "run.yaml")
    result = subprocess.run(command, cwd=apply.project.root, env=apply.env, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "you may not: create configmaps, patch configmaps, create jobs.batch" in result.stderr
    assert "warning[capacity]: not checked" in result.stderr


def test_two_thousand_nodes_take_no_more_calls_than_two(apply):
    apply.on_fake_nodes([apply.fake_node(number, labels={CLIQUE: "first"}) for number in range(2)], NVLINK)
    apply.tao("true", nodes=2, gpus=4)
    apply.render()

    def calls():
        apply.calls.write_text("")
        assert not apply.findings()
        return sorted(line.partition(" ")[2] for line in apply.calls.read_text().splitlines())

    few = calls()
    try:
        create_quickly(
            apply.cluster, "/api/v1/nodes", [apply.fake_node(n, labels={CLIQUE: f"r{n // 18}"}) for n in range(2, 2000)]
        )
        assert calls() == few
    finally:
        apply.cluster.kubectl("delete", "--raw", f"/api/v1/nodes?labelSelector=applier%3D{apply.namespace}")
    assert sum("/nodes?" in call for call in few) == 1  # a raw call is one request, with no pages
