description: An L4 server with 8 GPUs
# Sources:
# [XPK] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/system_characteristics.py
# [SKY] github.com/skypilot-org/skypilot at 26548c7, tests/unit_tests/kubernetes/test_gpu_label_formatters.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# PCIe servers differ in GPU count, CPU and memory. For a smaller one, extend this profile and set `gpus`.
gpus: 8  # as g2-standard-96 [XPK]
architecture: amd64  # [XPK]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-L4  # [SKY], a weak source: confirm it on a node
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
