description: GB200 NVL72, with no provider network
# Sources:
# [EKS] github.com/awsdocs/amazon-eks-user-guide at 00e3293, latest/ug/ml/ml-eks-nvidia-ultraserver.adoc
# [A4X] github.com/GoogleCloudPlatform/container-engine-accelerators at 992db81, gpudirect-rdma/nccl-test-imex-a4x.yaml
# [SKY] github.com/skypilot-org/skypilot at 26548c7, tests/unit_tests/kubernetes/test_gpu_label_formatters.py
# [RECIPES] github.com/AI-Hypercomputer/gpu-recipes at 2e1fd5e, the workload-job.yaml and values.yaml files under training/
# [DRA] github.com/kubernetes-sigs/dra-driver-nvidia-gpu at 9593204, cmd/compute-domain-controller/main.go
# [P6E] github.com/awslabs/awsome-distributed-training at 0edaf15, micro-benchmarks/nccl-tests/kubernetes/nccl-tests-gb200.yaml
# Allocatable CPU and memory are unknown.
gpus: 4  # [EKS]
architecture: arm64  # [A4X]
nodeSelector:
  nvidia.com/gpu.product: NVIDIA-GB200  # [SKY], a weak source: confirm it on a node
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}  # [RECIPES]
nvlink:
  nodes: 18  # [DRA]
  label: nvidia.com/gpu.clique  # [EKS]
  computeDomain: true  # [P6E]
network:
  env: {NCCL_MNNVL_ENABLE: "1", NCCL_NVLS_ENABLE: "1"}  # [P6E]
