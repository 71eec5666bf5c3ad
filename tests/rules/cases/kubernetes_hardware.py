"""Shapes, nodes, NVLink domains, schedulers and versions."""

from support.case import Case
from support.edits import ON_SITE, added, beside, edited, site
from support.inline import INLINE
from support.project import DINO, GRPO, INFRA

TAO = {"recipe": "dino.yaml"}
WARNS = {"severity": "warning"}
KAI = "scheduler: {kind: kai, queue: research}"
POD, LABELS = "tolerations: [{operator: Exists}]", "labels: {team: rl}"
UNSCHEDULED = INLINE.replace(f"{KAI}\n", "")
HEAD = "containers:\n              - name: ray-head"
BY_HAND = UNSCHEDULED.replace(HEAD, f"schedulerName: kai-scheduler\n            {HEAD}")
BY_HAND = BY_HAND.replace(POD, f"{POD}\n              schedulerName: 'kai-scheduler'") + "labels: {project: rl}\n"
PAIRED = {"grpo.yaml": GRPO + "  segment_size: 2\n"}
DOMAIN = "resourceClaims: [{name: compute-domain-channel}]"
IN_ONE_DOMAIN = (
    "annotations: {kai.scheduler/topology: racks, kai.scheduler/topology-required-placement: nvidia.com/gpu.clique}"
)


def recipe(rule, old, new, **case):
    return edited(rule, old, new, GRPO, "grpo.yaml", **case)


def tao(rule, old, new, **case):
    return edited(rule, old, new, DINO, "dino.yaml", **TAO, **case)


def on_site(rule, profile, old, new, files, **case):
    return Case(rule, site(profile) | files, (old, new), arguments=ON_SITE, **case)


CASES = [
    recipe("gpus-exceed-node", "gpus_per_node: 4", "gpus_per_node: 8", says="8 nodes of 4"),
    tao("gpus-exceed-node", "gpus: 4", "gpus: 8", says="`fit: true`"),
    edited("gpus-exceed-node", "nvidia.com/gpu: 4", "nvidia.com/gpu: 8", says="at most 4"),
    recipe("recipe-exceeds-pods", "num_nodes: 4", "num_nodes: 16", also={"infra.yaml": INLINE}, says="4 x 4 = 16"),
    added("recipe-exceeds-pods", "resources: {training: {worker: {gpu: 2}}}", **TAO),
    added("idle-gpus", "kuberay: {training: {nodes: 6}}", says="reserve 24", **WARNS),
    tao("partial-node", "gpus: 4", "gpus: 2", says="`fit: true`, which makes it 1 x 4", **WARNS),
    added("pod-exceeds-node", "resources: {training: {worker: {memory: 1Ti}}}", says="924Gi"),
    added("pod-exceeds-node", "resources: {training: {worker: {cpu: 144}}}", **TAO),
    edited(
        "pod-exceeds-node", "requests: {cpu: 32, memory: 200Gi}\n" + " " * 20 + "limits: {cpu: 64", "limits: {cpu: 200"
    ),
    edited("selector-conflict", "NVIDIA-GB300", "NVIDIA-H200", says="`NVIDIA-GB300`"),
    added("selector-conflict", "placement: {nodeSelector: {kubernetes.io/arch: amd64}}", **WARNS),
    beside(
        "selector-conflict",
        POD,
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
        "[{matchExpressions: [{key: nvidia.com/gpu.product, operator: DoesNotExist}]}]}}}",
    ),
    edited(
        "taint-not-tolerated",
        "{operator: Exists}",
        "{key: dedicated, value: cpu}",
        also=site("taints: [{key: dedicated, value: gpu, effect: NoSchedule}]"),
        arguments=ON_SITE,
    ),
    recipe("run-exceeds-nodes", "num_nodes: 4", "num_nodes: 8", also=site("nodes: 6"), arguments=ON_SITE, says="has 6"),
    beside(
        "claim-not-in-profile",
        POD,
        "resourceClaims: [{name: roce-channel}]",
        arguments=("--infra", "infra.yaml", "--profile", "gb300-nvl72"),
        **WARNS,
    ),
    edited("image-architecture", "train:1", "train:1-amd64", INFRA, **WARNS),
    edited("profile-missing", "profile: gb300", "", INFRA, at=("infra.yaml", 2), **WARNS),
    recipe("segment-exceeds-domain", "num_nodes: 4", "num_nodes: 32\n  segment_size: 32", says="16, 8"),
    recipe(
        "segment-exceeds-domain",
        "num_nodes: 4",
        "num_nodes: 32\n  segment_size: 8",
        also=site("nvlink: {nodes: 12, domains: 3}"),
        arguments=ON_SITE,
        says="only 3 segments of 8",
    ),
    Case(
        "segment-exceeds-domain",
        site("nvlink: {nodes: 2}")
        | {"infra.yaml": INLINE.replace(LABELS, IN_ONE_DOMAIN).replace(" replicas: 4", " replicas: 4  # <-")},
        ("name: trainer", "name: trainer\n    segmentSize: 2"),
        arguments=ON_SITE,
    ),
    recipe("segment-size-unset", "num_nodes: 4", "num_nodes: 32", says="16, 8", **WARNS),
    beside("segment-size-mismatch", "name: trainer", "segmentSize: 1", also=PAIRED, says="to 2", **WARNS),
    added("segment-size-mismatch", "kuberay: {training: {segmentSize: 3}}", also=PAIRED, **WARNS),
    Case(
        "nvlink-not-advertised",
        {
            "infra.yaml": INLINE.replace("template:\n            metadata", "template:  # <-\n            metadata"),
            **PAIRED,
        },
        (LABELS, IN_ONE_DOMAIN),
        **WARNS,
    ),
    beside("compute-domain-placement", POD, DOMAIN, says="nothing keeps them", **WARNS),
    edited("no-gang-scheduler", KAI, "scheduler: {kind: default}", INFRA, **WARNS),
    edited("no-gang-scheduler", KAI, "scheduler: {kind: default}", INFRA, **TAO, **WARNS),
    edited("scheduler-mismatch", "'kai-scheduler'", "volcano", BY_HAND),
    Case(
        "queue-missing",
        {"infra.yaml": BY_HAND.replace(": kai-scheduler", ": kai-scheduler  # <-").replace("project:", "owner:")},
        ("owner:", "kai.scheduler/queue:"),
        **WARNS,
    ),
    edited("queue-name", "queue: research", "queue: RL_team", INFRA, says="`rl-team`"),
    edited("gang-incomplete", "minReplicas: 4", "minReplicas: 1", **WARNS),
    beside("topology-annotation", LABELS, "annotations: {kai.scheduler/topology-required-placement: rack}"),
    beside("topology-annotation", LABELS, "annotations: {kueue.x-k8s.io/podset-slice-size: '2'}"),
    edited("kueue-refuses", "groupName: workers", "groupName: head", INLINE.replace("kind: kai", "kind: kueue")),
    beside(
        "kueue-refuses",
        "name: trainer",
        "segmentSize: 2",
        INLINE.replace("kind: kai", "kind: kueue").replace("eplicas: 4", "eplicas: 16"),
        also=site("versions: {kueue: 0.17.0}"),
        arguments=ON_SITE,
        says="9 pod sets; Kueue takes 8",
    ),
    edited("kueue-claims", "kind: kai", "kind: kueue", INFRA, says="deviceClassMappings", **WARNS),
    edited(
        "volcano-cluster-selector",
        "kind: kai",
        "kind: volcano",
        INFRA,
        arguments=("--infra", "infra.yaml", "--raycluster"),
    ),
    Case(
        "feature-unavailable",
        site("versions: {kubernetes: 1.31}") | {"infra.yaml": INFRA.replace("gb300", "site  # <-")},
        ("1.31", "1.32"),
        says="Kubernetes 1.32",
    ),
    on_site(
        "feature-unavailable",
        "versions: {kai: 0.14.0}",
        "0.14.0",
        "0.14.1",
        {"infra.yaml": INFRA.replace(KAI, f"{KAI}  # <-")},
        **TAO,
    ),
    on_site(
        "feature-unavailable",
        "versions: {jobset: 0.6.0}",
        "0.6.0",
        "0.7.0",
        {"+infra.yaml": "restarts: 1  # <-"},
        **TAO,
    ),
    beside(
        "feature-unavailable",
        'rayVersion: "2.52.0"',
        "authOptions: {mode: token}",
        also=site("versions: {kuberay: 1.4.2}"),
        arguments=ON_SITE,
        says="KubeRay 1.5.1",
    ),
]
