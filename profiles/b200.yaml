description: A plain 8-GPU B200 node (DGX or HGX)
# Sources:
# [B200] docs.nvidia.com/dgx/dgxb200-user-guide/introduction-to-dgxb200.html
# [SKY] github.com/skypilot-org/skypilot at 26548c7, tests/unit_tests/kubernetes/test_gpu_label_formatters.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# Allocatable CPU and memory, and the InfiniBand resource's name, differ by site.
gpus: 8  # [B200]
architecture: amd64  # [B200]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-B200  # [SKY], a weak source: confirm it on a node
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
