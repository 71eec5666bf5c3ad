defaults: h100
description: AWS p5.48xlarge, H100 with EFA
# Sources:
# [P5] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests.yaml
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# [P5-NODE] github.com/awslabs/awsome-distributed-training at 0edaf15, 3.test_cases/pytorch/mosaicml-composer/stable-diffusion/README.md
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: p5.48xlarge  # the label [P5], the type [TORCHX]
allocatable: {cpu: 191450m, memory: 2052371068Ki, hugepages-2Mi: 42242Mi}  # on one cluster [P5-NODE]
worker:
  requests: {memory: 32000Mi}  # [P5]; Kubernetes refuses huge pages without a CPU or memory request
network:
  resources:
    vpc.amazonaws.com/efa: 32  # [TORCHX]
    hugepages-2Mi: 5120Mi  # [P5]
