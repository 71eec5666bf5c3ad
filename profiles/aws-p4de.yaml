defaults: a100
description: AWS p4de.24xlarge, A100 80 GB with EFA
# Sources:
# [P5] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests.yaml
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# [P4DE-NODE] github.com/awslabs/awsome-distributed-training at 0edaf15, 3.test_cases/megatron/nemo1.0/EKS/README.md
# The huge pages to request are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: p4de.24xlarge  # the label [P5], the type [TORCHX]
allocatable: {cpu: 95690m, memory: 1146004920Ki, hugepages-2Mi: 21122Mi}  # on one cluster [P4DE-NODE]
network:
  resources:
    vpc.amazonaws.com/efa: 4  # [TORCHX]
