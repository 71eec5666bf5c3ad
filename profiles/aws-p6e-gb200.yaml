defaults: gb200
description: AWS p6e-gb200.36xlarge, GB200 NVL72 with EFA
# Sources:
# [EKS] github.com/awsdocs/amazon-eks-user-guide at 00e3293, latest/ug/ml/ml-eks-nvidia-ultraserver.adoc
# [P5] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests.yaml
# [TORCHX] github.com/meta-pytorch/torchx at cafea3f, torchx/specs/named_resources_aws.py
# [P6E] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests-gb200.yaml
# AWS also sells domains of 9 nodes [EKS]: set `nvlink.nodes` for those.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: p6e-gb200.36xlarge  # the label [P5], the type [TORCHX]
network:
  resources:
    vpc.amazonaws.com/efa: 4  # [P6E]; it depends on how the node was provisioned [EKS]
