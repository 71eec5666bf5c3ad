defaults: gb300-nvl72
description: GB300 NVL72 as in NeMo-RL's reference cluster, with KAI topology and RoCE claims
# Sources, in github.com/NVIDIA-NeMo/RL at 7ea279a, under infra/:
# [RL] nrl_k8s/examples/qwen3_30b_math_4n_4gpu.gb300.infra.yaml
# [KAI] examples/kai-topology.yaml
# [CODE] nrl_k8s/src/nrl_k8s/manifest.py
allocatable: {cpu: 140, memory: 924Gi}  # approximate, from a comment in [RL]
tolerations:
  - {operator: Exists}  # [RL]
worker:  # [RL]
  requests: {cpu: 120, memory: 850Gi}
  limits: {cpu: 132, memory: 900Gi}
head:
  withoutEnv: [NCCL_MNNVL_ENABLE]  # [RL]
nvlink:
  topology: gb300-topology  # [KAI]
network:
  claims:
    roce-channel: {deviceClass: roce.networking.k8s.aws, count: 8}  # [CODE]
