# What GKE's NVL72 machines share.
# Sources:
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# [A4X-MAX] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-a4x-max.yaml
# [XPK-TOPOLOGY] github.com/AI-Hypercomputer/xpk at 367c838, src/xpk/templates/kueue_gke_default_topology.yaml.j2
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
  - {key: kubernetes.io/arch, operator: Equal, value: arm64, effect: NoSchedule}  # [A4X-MAX]
nvlink:
  kueueLabel: cloud.google.com/gce-topology-subblock  # a level of [XPK-TOPOLOGY]; slices use it in [RECIPES]
