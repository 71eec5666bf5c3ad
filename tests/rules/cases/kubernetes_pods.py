"""Pod templates, labels, names and Deployments."""

from support.edits import added, beside, edited
from support.inline import DEPLOYMENT, INLINE
from support.project import INFRA

TAO = {"recipe": "dino.yaml"}
WARNS = {"severity": "warning"}
LONG_LIVED = {"arguments": ("--infra", "infra.yaml", "--raycluster")}
POD, CONTAINER = "tolerations: [{operator: Exists}]", "name: ray-worker"
LIMITS = "limits: {cpu: 64, memory: 400Gi, nvidia.com/gpu: 4}"
SERVED = INFRA + DEPLOYMENT
TERM = "nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In}]}]"

CASES = [
    # The ten faults that a server dry run of a RayJob accepts.
    edited("request-exceeds-limit", "cpu: 32", "cpu: 96", says="at most 64"),
    edited("request-exceeds-limit", "cpu: 32", "nvidia.com/gpu: 2", says="must equal its limit (4)"),
    edited("mount-without-volume", "name: dshm, mountPath", "name: dhsm, mountPath", says="`dshm`"),
    beside("claim-undeclared", LIMITS, "claims: [{name: roce-channel}]", says="resourceClaims"),
    edited("invalid-label", "team: rl", "team: org/model", says="`org-model`"),
    edited("image-missing", "image: example.com/train:1", "", at=("infra.yaml", 1)),
    edited("invalid-pod-field", CONTAINER, "name: Ray_Worker", says="`ray-worker`"),
    beside("invalid-pod-field", CONTAINER, "imagePullPolicy: always", says="`Always`"),
    edited("invalid-pod-field", "containerPort: 6379", "containerPort: 99999", says="65535"),
    edited("invalid-pod-field", "mountPath: /dev/shm", "mountPath: /dev/shm, subPath: /code", says="relative"),
    # The same through the other keys that reach a pod.
    added("invalid-pod-field", "podTemplate: {spec: {dnsPolicy: Cluster}}", **TAO),
    added("invalid-pod-field", "placement: {tolerations: [{key: pool, operator: Exists, value: gpu}]}"),
    added(
        "invalid-pod-field",
        f"placement: {{affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{{TERM}}}}}}}}}",
        says="`In` needs `values`",
    ),
    edited("invalid-pod-field", "value: WARN", "value: WARN, valueFrom: {secretKeyRef: {name: a, key: b}}"),
    beside("invalid-pod-field", POD, "priority: 100", says="priorityClassName"),
    added(
        "invalid-pod-field",
        "podTemplate: {spec: {volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {"
        "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "
        "dataSource: {kind: VolumeSnapshot, name: data}}}}}]}}",
        says="apiGroup",
    ),
    beside("image-missing", CONTAINER, "image: ''"),
    added("invalid-label", "labels: {model: Qwen/Qwen3}"),
    added("invalid-label", "labels: {job-name: mine}", **TAO),
    added("invalid-label", "annotations: {my note: text}"),
    added("invalid-label", "placement: {nodeSelector: {pool: a b}}"),
    edited("duplicate-entry", "value: WARN}", "value: WARN}\n" + " " * 20 + "- {name: NCCL_DEBUG, value: INFO}"),
    edited("duplicate-entry", "name: gcs}", "name: gcs}, {containerPort: 6379}"),
    added("duplicate-entry", "imagePullSecrets: [registry, registry]"),
    added(
        "duplicate-entry", "podTemplate:\n  spec:\n    volumes:\n    - {name: a, emptyDir: {}}\n    - {name: a}", **TAO
    ),
    edited("image-not-pinned", "train:1", "train:latest", INFRA, **WARNS),
    edited("image-not-pinned", "example.com/train:1", "example.com:5000/train", INFRA, **TAO, **WARNS),
    added(
        "claim-listed-twice",
        "podTemplate: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: workspace}}]}}",
        says="name `workspace`",
        **WARNS,
    ),
    added("container-unknown", "podTemplate: {spec: {containers: [{name: trainer, env: [{name: A}]}]}}", says="`main`"),
    added("sidecar-blocks-job", "podTemplate: {spec: {containers: [{name: logs, image: logs:1}]}}", **TAO, **WARNS),
    added(
        "sidecar-blocks-job",
        "podTemplate: {spec: {containers: [{name: board, command: [board], ports: [{containerPort: 6006}]}]}}",
        **TAO,
    ),
    added(
        "invalid-label",
        "podTemplate: {metadata: {annotations: {'1': a}}}",
        arguments=("--infra", "infra.yaml", "--dev-pod", "--user", "me"),
        says="Kustomize",
    ),
    added("restart-policy", "podTemplate: {spec: {restartPolicy: Always}}", **TAO),
    beside("host-network-dns", POD, "hostNetwork: true", **WARNS),
    edited("invalid-resource", "memory: 200Gi", "memory: 200m", says="1Mi"),
    edited("invalid-resource", "cpu: 64", "example.com/nic: 9E", says="this many"),
    edited("invalid-resource", "cpu: 64", "cpu: 64, gpu: 4", says="`nvidia.com/gpu`"),
    edited("invalid-resource", "cpu: 64", "cpu: 64, example.com/nic: 0.5", says="whole"),
    beside("claim-unused", POD, "resourceClaims: [{name: roce-channel}]", **WARNS),
    beside("claim-template-external", POD, "resourceClaims: [{name: a, resourceClaimTemplateName: b}]", **WARNS),
    edited("shm-exceeds-memory", "sizeLimit: 64Gi", "sizeLimit: 500Gi", **WARNS),
    edited("invalid-name", "name: trainer", f"name: {'a' * 54}", says="has 54", **LONG_LIVED),
    edited("invalid-name", "name: judge", "name: 1.judge", SERVED, says="`run-1-judge`"),
    added("duplicate-name", "kuberay:\n  generation: {name: twin}\n  gym: {name: twin}"),
    added("rerun-annotation", 'annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}'),
    added("rerun-annotation", "annotations: {helm.sh/hook: post-install}", **TAO),
    edited("invalid-deployment", "matchLabels: {app: judge}", "matchLabels: {app: jduge}", SERVED),
    beside("invalid-deployment", "replicas: 1", "strategy: {rollingUpdate: {maxSurge: half}}", SERVED),
    # KubeRay's validation.
    edited("worker-counts", "minReplicas: 4", "minReplicas: 5", says="above `maxReplicas`"),
    edited("worker-counts", " replicas: 4", " replicas: 8", says="makes it 4"),
    edited("worker-group-name", "groupName: workers", "groupName: gpu_workers"),
    added(
        "worker-group-name",
        "        - {groupName: workers, template: {spec: {containers: [{name: ray-worker}]}}}",
        INLINE,
        says="same name",
    ),
    beside("ray-group-conflict", "maxReplicas: 4", 'resources: {GPU: "4"}'),
    beside("ray-group-conflict", 'num-gpus: "4"', "labels: a=b"),
    beside("ray-autoscaler", "maxReplicas: 4", "idleTimeoutSeconds: 60"),
    added("ray-autoscaler", "launch: {env: {RAY_ENABLE_AUTOSCALER_V2: '1'}}"),
    beside("ray-fault-tolerance", "name: ray-head", "env: [{name: RAY_REDIS_ADDRESS, value: redis}]"),
    edited("ray-cluster-option", '"2.52.0"', '"2.51.1"\n      authOptions: {mode: token}', says="2.52.0"),
    beside("ray-cluster-option", 'rayVersion: "2.52.0"', "upgradeStrategy: {type: Recreate}"),
    added("ray-job-retries", "restarts: 2", INFRA + "launch: {codeSource: upload}\n"),
    beside("feature-gate-off", 'rayVersion: "2.52.0"', "tlsOptions: {enabled: true}", says="RayClusterMTLS"),
    # What Ray is told.
    beside("ray-start-parameter", 'num-gpus: "4"', "object-store-memory: 8Gi"),
    edited("ray-gpu-count", 'num-gpus: "4"', 'num-gpus: "8"', says="limit is 4"),
    edited("ray-gpu-count", ', num-gpus: "0"', "", **WARNS),
    beside("ray-cpus-too-few", 'num-gpus: "4"', 'num-cpus: "4"', says="2 x 4 = 8"),
    added("ray-cpus-too-few", "resources: {training: {worker: {cpu: 6}}}", INFRA.replace("gb300", "h100")),
    beside("object-store-size", 'num-gpus: "4"', 'object-store-memory: "100000000000"', says="/dev/shm (64Gi)"),
    edited(
        "head-takes-actors",
        'num-cpus: "0", ',
        "",
        also={"+grpo.yaml": "env: {should_use_nemo_gym: true}\n"},
        **WARNS,
    ),
    edited("ray-container-not-first", "- name: ray-head", "- name: logs\n              - name: ray-head"),
]
