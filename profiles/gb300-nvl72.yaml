description: GB300 NVL72, with no provider network
# Sources:
# [RL] github.com/NVIDIA-NeMo/RL at 7ea279a, infra/nrl_k8s/examples/qwen3_30b_math_4n_4gpu.gb300.infra.yaml
# [DRA] github.com/kubernetes-sigs/dra-driver-nvidia-gpu at 9593204, cmd/compute-domain-controller/main.go
# [GFD] github.com/NVIDIA/k8s-device-plugin at 1b826ac, docs/gpu-feature-discovery/README.md
# [GKE] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-a4x-max.yaml
gpus: 4  # [RL]
architecture: arm64  # [GKE]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-GB300  # [RL]
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [GKE]
worker:
  shm: 64Gi  # [RL]
nvlink:
  nodes: 18  # [DRA]
  label: nvidia.com/gpu.clique  # [GFD]
  computeDomain: true  # [RL]
network:
  env: {NCCL_MNNVL_ENABLE: "1"}  # [RL]
  capabilities: [IPC_LOCK]  # [RL]
