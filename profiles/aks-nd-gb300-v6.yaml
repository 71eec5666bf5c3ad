defaults: gb300-nvl72
description: AKS ND GB300 v6, with InfiniBand claims through DRANET
# Sources:
# [DRANET] github.com/Azure/AKS at 8d1c890, website/blog/2026-04-01-dranet-rdma-optimization-for-ai-on-aks/index.md
# Allocatable CPU and memory, and the pool's taints, are unknown.
network:
  claims:
    infiniband: {deviceClass: dranet.net, count: 4}  # all of the node's NICs [DRANET]
