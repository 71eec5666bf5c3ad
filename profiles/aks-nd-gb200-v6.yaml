defaults: gb200
description: AKS ND GB200 v6; add your InfiniBand resource
# Sources:
# [ND-GB200] github.com/MicrosoftDocs/azure-compute-docs, articles/virtual-machines/sizes/gpu-accelerated/nd-gb200-v6-series.md
# Allocatable CPU and memory, and the pool's taints, are unknown.
# So is the way in which a pod asks for the node's 4 InfiniBand NICs.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  node.kubernetes.io/instance-type: Standard_ND128isr_NDR_GB200_v6  # [ND-GB200]
