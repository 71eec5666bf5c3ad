defaults: [h200, parts/gke-gib.yaml]
description: GKE a3-ultragpu-8g, H200 with RDMA
# Sources:
# [XPK] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/system_characteristics.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# [XPK-NET] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/workload_decorators/rdma_decorator.py
# Allocatable CPU and memory are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  cloud.google.com/gke-accelerator: nvidia-h200-141gb  # [XPK]
network:
  podTemplate:
    metadata:
      annotations:  # [RECIPES]. The networks' names belong to the cluster [XPK-NET]: change them if yours differ.
        networking.gke.io/default-interface: eth0
        networking.gke.io/interfaces: |-
          [{"interfaceName": "eth0", "network": "default"},
           {"interfaceName": "eth2", "network": "rdma-0"},
           {"interfaceName": "eth3", "network": "rdma-1"},
           {"interfaceName": "eth4", "network": "rdma-2"},
           {"interfaceName": "eth5", "network": "rdma-3"},
           {"interfaceName": "eth6", "network": "rdma-4"},
           {"interfaceName": "eth7", "network": "rdma-5"},
           {"interfaceName": "eth8", "network": "rdma-6"},
           {"interfaceName": "eth9", "network": "rdma-7"}]
