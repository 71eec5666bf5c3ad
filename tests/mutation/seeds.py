"""Valid projects that between them use every kind of input, and most of what a pod can have."""

import json
from typing import NamedTuple

import yaml

from support.inline import CLUSTER, DEPLOYMENT
from support.needs import REPOSITORY
from support.project import DINO, GRPO, INFRA

POD_TEMPLATE = """\
metadata:
  labels: {example.com/tier: gold}
  annotations: {example.com/note: any text}
spec:
  terminationGracePeriodSeconds: 60
  dnsConfig: {nameservers: [10.0.0.10], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 10.0.0.1, hostnames: [cache.example.com]}]
  securityContext:
    fsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: a}}}
  initContainers:
    - {name: warm, image: example.com/warm:1, command: [warm], volumeMounts: [{name: scratch, mountPath: /s}]}
    - name: exporter
      restartPolicy: Always
      image: example.com/exporter:1
      ports: [{containerPort: 9400, name: metrics, protocol: TCP}]
      readinessProbe: {httpGet: {port: metrics, path: /, scheme: HTTP}, periodSeconds: 5}
      livenessProbe: {tcpSocket: {port: 9400}, successThreshold: 1}
  containers:
    - name: main
      imagePullPolicy: IfNotPresent
      envFrom: [{prefix: SITE_, configMapRef: {name: site}}]
      env:
        - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
      volumeMounts: [{name: scratch, mountPath: /scratch, subPath: a/b}, {name: certs, mountPath: /certs}]
      securityContext: {runAsUser: 1000, allowPrivilegeEscalation: false}
      lifecycle: {preStop: {exec: {command: [sync]}}}
    - name: helper
      image: example.com/helper:1
      resources: {requests: {cpu: 100m}, limits: {cpu: 1, memory: 1Gi, hugepages-2Mi: 4Mi}}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: certs, secret: {secretName: certs, defaultMode: 256, items: [{key: ca, path: ca.pem}]}}
    - {name: logs, hostPath: {path: /var/log, type: Directory}}
    - {name: data, nfs: {server: nfs.example.com, path: /data}}
    - {name: about, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
    - {name: both, projected: {sources: [{configMap: {name: site}}, {serviceAccountToken: {path: t}}]}}
    - name: fast
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
"""
SITE = """\
imagePullSecrets: [registry]
serviceAccount: trainer
priority: train
labels: {team: research}
annotations: {example.com/owner: research}
deadlines: {start: 600, run: 3600}
hf_cache: {kind: pvc, pvcName: cache, mountPath: /cache, accessMode: ReadWriteMany}
checkpoints: {kind: pvc, pvcName: results, mountPath: /kept}
networking: {nccl_socket_ifname: eth0, extra_env: {NCCL_DEBUG: WARN}}
resources: {training: {worker: {cpu: 64, memory: 400Gi, shm: 32Gi}}}
placement:
  nodeSelector: {pool: gpu}
  tolerations: [{key: dedicated, operator: Equal, value: gpu, effect: NoSchedule}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: a}}}}
launch:
  env: {MODE: fast}
  secretEnv: {HF_TOKEN: {name: hub, key: token}}
"""
SIDES = """\
launch:
  codeSource: lustre
  codePath: /mnt/work/code
  entrypoint: |
    cd /mnt/work/code
    python examples/run_grpo.py --config {config_path} grpo.max_num_steps=5 2>&1 | tee run.log
kuberay:
  generation:
    name: generation
    nodes: 1
    labels: {part: generation}
    daemon: {entrypoint: python serve.py, env: {PORT: 8089}, healthCheckUrl: "http://generation:8089/health"}
  training: {segmentSize: 2}
"""
PROFILE = """\
gpus: 4
gpuResource: nvidia.com/gpu
architecture: arm64
nodes: 36
nodeSelector: {pool: gpu}
taints: [{key: dedicated, value: gpu, effect: NoSchedule}]
tolerations: [{key: dedicated, operator: Exists}]
allocatable: {cpu: 140, memory: 900Gi}
worker: {requests: {cpu: 100, memory: 800Gi}, limits: {memory: 800Gi}, shm: 64Gi}
head: {requests: {cpu: 4}, nodeSelector: {pool: cpu}}
nvlink: {nodes: 18, domains: 2, label: nvidia.com/gpu.clique, topology: racks, computeDomain: true}
network:
  claims: {rdma: {deviceClass: rdma.example.com, count: 4, request: nics}}
  resources: {example.com/nic: 4}
  env: {NCCL_MNNVL_ENABLE: "1"}
  capabilities: [IPC_LOCK]
  podTemplate: {metadata: {annotations: {example.com/network: fast}}}
versions: {kubernetes: "1.34", kuberay: 1.7.0, kai: 0.17.0}
"""
OVERLAY = """\
description: Smaller
infra: {namespace: staging, labels: {stage: dev}, launch: {env: {DEBUG: "1"}}}
recipe: {cluster: {num_nodes: 2}}
"""
PROJECT = """\
user: researcher
formats: [kustomize, helm]
gitops: flux
ignore: [fit-memory]
runs:
  grpo:
    recipe: grpo.yaml
    infra: infra.yaml
    set: [grpo.max_num_steps=5]
    overlays: [small]
    deploy: {staging: small, production: base}
    attempt: 2
  dino: {recipe: dino.yaml, infra: infra.yaml, profile: h100, restarts: 1, matrix: {train.num_epochs: [1, 2]}}
"""
BUNDLE = json.loads((REPOSITORY / "examples/tao/evaluate.bundle.json").read_text()) | {
    "execution": {
        "environment": {"MODE": "fast"},
        "pre_commands": ["echo start"],
        "distributed": {"launcher": "torchrun", "processes_per_node": 1},
    }
}
REQUEST = {
    "schema_version": "1",
    "platform": "kubernetes",
    "spec_bundle": {
        **{key: BUNDLE[key] for key in ("network_arch", "action", "image", "declared_outputs", "compute_shape")},
        "mode": "args",
        "command": "dino evaluate",
        "args": ["--results", "/out"],
        "declared_inputs": [],
    },
    "mounts": [
        {"source": "/data", "target": "/in", "read_only": True},
        {"source": "/work", "target": "/out", "read_only": False},
    ],
    "fresh_outputs": ["/work/result"],
    "environment": {"MODE": "fast"},
    "forward_env": ["HF_TOKEN"],
}
STAGING = "staging: {pvcName: staged, sources: [{source: /data, sub_path: data}, {source: /work, sub_path: work}]}\n"


class Seed(NamedTuple):
    files: dict  # those that may be damaged
    arguments: tuple = ()  # none checks the project


def _run(recipe, files, *flags):
    return Seed(files, (recipe, "--infra", "infra.yaml", "--user", "researcher", *flags))


def _under(scheduler):
    return INFRA.replace("kind: kai", f"kind: {scheduler}")


_PATCHED = yaml.safe_dump({"podTemplate": yaml.safe_load(POD_TEMPLATE)}, sort_keys=False)
_BASE = (REPOSITORY / "examples/nemo-rl/base.yaml").read_text()
SEEDS = {
    "recipe": _run("grpo.yaml", {"grpo.yaml": GRPO, "base.yaml": _BASE}),
    "short-infra": _run("grpo.yaml", {"infra.yaml": INFRA + SITE}),
    "inline-infra": _run("grpo.yaml", {"infra.yaml": INFRA + CLUSTER}),
    "long-lived": _run("grpo.yaml", {"infra.yaml": _under("kueue") + SIDES + DEPLOYMENT}, "--raycluster"),
    "ray-pod-template": _run("grpo.yaml", {"infra.yaml": INFRA + _PATCHED}),
    "job-pod-template": _run("dino.yaml", {"infra.yaml": _under("volcano") + _PATCHED}),
    "tao-spec": _run("dino.yaml", {"dino.yaml": DINO, "infra.yaml": INFRA + SITE + "restarts: 1\n"}),
    "bundle": _run("bundle.json", {"bundle.json": json.dumps(BUNDLE, indent=1)}, "infra.storage.secret=s3"),
    "request": _run("request.json", {"request.json": json.dumps(REQUEST, indent=1), "infra.yaml": INFRA + STAGING}),
    "profile": _run("grpo.yaml", {"profiles/site.yaml": PROFILE}, "--profile", "site"),
    "overlay": _run("grpo.yaml", {"overlays/small.yaml": OVERLAY}, "--overlay", "small"),
    "probe": _run("dino.yaml", {"infra.yaml": _under("default") + SITE}, "--probe"),
    "dev-pod": _run("grpo.yaml", {"infra.yaml": INFRA + SITE}, "--dev-pod"),
    "project": Seed({"tao.yaml": PROJECT, "overlays/small.yaml": OVERLAY}),
}
