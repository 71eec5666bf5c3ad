defaults: [gb200, parts/gke-nvl72.yaml, parts/gke-gib.yaml]
description: GKE a4x-highgpu-4g, GB200 NVL72 with RDMA
# Sources:
# [XPK] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/system_characteristics.py
# [A4X] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-imex-a4x.yaml
# [XPK-NET] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/workload_decorators/rdma_decorator.py
# Allocatable CPU and memory are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  cloud.google.com/gke-accelerator: nvidia-gb200  # [XPK]
network:
  podTemplate:
    metadata:
      annotations:  # [A4X]. The networks' names belong to the cluster [XPK-NET]: change them if yours differ.
        networking.gke.io/default-interface: eth0
        networking.gke.io/interfaces: |-
          [{"interfaceName": "eth0", "network": "default"},
           {"interfaceName": "eth2", "network": "rdma-0"},
           {"interfaceName": "eth3", "network": "rdma-1"},
           {"interfaceName": "eth4", "network": "rdma-2"},
           {"interfaceName": "eth5", "network": "rdma-3"}]
