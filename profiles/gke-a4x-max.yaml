defaults: [gb300-nvl72, parts/gke-nvl72.yaml]
description: GKE a4x-maxgpu-4g-metal, GB300 NVL72 with RDMA claims
# Sources:
# [A4X-MAX] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-a4x-max.yaml
# Allocatable CPU and memory are unknown.
nodeSelector:
  nvidia.com/gpu.product: null  # only GPU Feature Discovery sets it
  cloud.google.com/gke-accelerator: nvidia-gb300  # [A4X-MAX]
network:  # [A4X-MAX]
  claims:
    rdma: {deviceClass: mrdma.google.com, count: 8}
  env: {LD_LIBRARY_PATH: /usr/local/nvidia/lib64}
  podTemplate:
    spec:
      containers:
        - volumeMounts: [{name: nvidia-driver, mountPath: /usr/local/nvidia}]
      volumes: [{name: nvidia-driver, hostPath: {path: /home/kubernetes/bin/nvidia}}]
