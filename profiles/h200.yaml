description: A plain 8-GPU H200 node (DGX or HGX)
# Sources:
# [DGX] docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html
# [KIT] github.com/NVIDIA/k8s-launch-kit at 05a1c64, docs/user/presets.md
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# Allocatable CPU and memory, and the InfiniBand resource's name, differ by site.
gpus: 8  # [DGX]
architecture: amd64  # [DGX]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-H200  # [KIT]
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
