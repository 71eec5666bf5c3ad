defaults: b200
description: AWS p6-b200.48xlarge, B200 with EFA
# Sources:
# [P5] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests.yaml
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# Allocatable CPU and memory, and the huge pages to request, are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: p6-b200.48xlarge  # the label [P5], the type [TORCHX]
network:
  resources:
    vpc.amazonaws.com/efa: 8  # [TORCHX]
