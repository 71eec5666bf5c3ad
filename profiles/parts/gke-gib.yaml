# What GKE machines with RDMA interfaces share: the host's driver, and Google's NCCL plug-in.
# Sources:
# [A4] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-a4.yaml
# [XPK-NET] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/core/workload_decorators/rdma_decorator.py
network:
  env: {LD_LIBRARY_PATH: /usr/local/nvidia/lib64}  # [A4]
  setup: /usr/local/gib/scripts/set_nccl_env.sh  # [A4]
  podTemplate:
    spec:  # [XPK-NET]
      containers:
        - volumeMounts:
            - {name: nvidia-driver, mountPath: /usr/local/nvidia}
            - {name: gib, mountPath: /usr/local/gib}
      volumes:
        - {name: nvidia-driver, hostPath: {path: /home/kubernetes/bin/nvidia}}
        - {name: gib, hostPath: {path: /home/kubernetes/bin/gib}}
