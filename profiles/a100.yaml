description: A plain 8-GPU A100 80 GB node (DGX or HGX)
# Sources:
# [MLPERF] github.com/mlcommons/inference_results_v3.0 at dad59af, closed/NVIDIA/systems/DGX-A100_A100-SXM-80GBx8_TRT.json
# [SKY] github.com/skypilot-org/skypilot at 26548c7, tests/unit_tests/kubernetes/test_gpu_label_formatters.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# Allocatable CPU and memory, and the InfiniBand resource's name, differ by site.
gpus: 8  # [MLPERF]
architecture: amd64  # [MLPERF]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB  # [SKY], a weak source: confirm it on a node
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
