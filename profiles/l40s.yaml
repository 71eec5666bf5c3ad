description: An L40S server with 8 GPUs
# Sources:
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# [SKY] github.com/skypilot-org/skypilot at 26548c7, tests/unit_tests/kubernetes/test_gpu_label_formatters.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# PCIe servers differ in GPU count, CPU and memory. For a smaller one, extend this profile and set `gpus`.
gpus: 8  # as g6e.48xlarge [TORCHX]
architecture: amd64  # [TORCHX]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-L40S  # [SKY], a weak source: confirm it on a node
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
