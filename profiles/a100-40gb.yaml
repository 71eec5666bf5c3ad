description: A plain 8-GPU A100 40 GB node
# Sources:
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# [OCP] github.com/NVIDIA/cloud-native-docs at 52dcb7b, openshift/mig-ocp.rst
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# Allocatable CPU and memory, and the InfiniBand resource's name, differ by site.
gpus: 8  # [TORCHX]
architecture: amd64  # [TORCHX]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB  # [OCP]
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
