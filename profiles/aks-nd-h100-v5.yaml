defaults: h100
description: AKS ND H100 v5, with InfiniBand through the SR-IOV plug-in
# Sources:
# [ND-H100] github.com/MicrosoftDocs/azure-compute-docs, articles/virtual-machines/sizes/gpu-accelerated/ndh100v5-series.md
# [AKS-IB] github.com/Azure/aks-rdma-infiniband at 700dabb, website/docs/configurations/01-network-operator.md
# Allocatable CPU and memory, and the pool's taints, are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: Standard_ND96isr_H100_v5  # [ND-H100]
network:  # [AKS-IB]
  resources:
    rdma/ib: 8  # with the shared plug-in, set this to null and `rdma/shared_ib` to 1
  capabilities: [IPC_LOCK]
