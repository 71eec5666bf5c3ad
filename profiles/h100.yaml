description: A plain 8-GPU H100 node (DGX or HGX)
# Sources:
# [DGX] docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html
# [OP] github.com/NVIDIA/cloud-native-docs at 52dcb7b, gpu-operator/gpu-operator-mig.rst
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# Allocatable CPU and memory, and the InfiniBand resource's name, differ by site.
gpus: 8  # [DGX]
architecture: amd64  # [DGX]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3  # [OP]
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
