# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: replace
  path: /metadata/annotations/tao-compile~1record
  value: '{"action":"grpo","image":"nvcr.io/nvidia/nemo-rl:v0.7.0","network_arch":"nemo-rl","results_dir":"/mnt/rl-workspace/runs/qwen3-grpo-11b3d09e/checkpoints","storage_tier":"A"}'
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /metadata/name
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /spec/jobId
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/metadata/labels/tao-compile~1id
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/0/value
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/2/value
  value: qwen3-grpo-11b3d09e
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/volumes/0/configMap/name
  value: qwen3-grpo-11b3d09e
- op: test
  path: /spec/rayClusterSpec/workerGroupSpecs/0/groupName
  value: gpu-workers-segment-0
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/groupName
  value: gpu-workers
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/rayStartParams/num-gpus
  value: "8"
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/metadata/annotations/kai.scheduler~1topology
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/metadata/annotations/kai.scheduler~1topology-required-placement
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/metadata/annotations/ray.io~1overwrite-container-cmd
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/metadata/labels/tao-compile~1id
  value: qwen3-grpo-11b3d09e
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/args
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/command
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/env/1
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/claims
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/limits/cpu
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/limits/memory
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/limits/nvidia.com~1gpu
  value: "8"
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/requests/cpu
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/requests/memory
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/resources/requests/nvidia.com~1gpu
  value: "8"
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/securityContext
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/nodeSelector/nvidia.com~1gpu.product
  value: NVIDIA-H100-80GB-HBM3
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/resourceClaims
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/tolerations/0
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/tolerations/0
  value:
    key: nvidia.com/gpu
    operator: Exists
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/volumes/0/emptyDir/sizeLimit
  value: "16Gi"
- op: remove
  path: /spec/rayClusterSpec/workerGroupSpecs/1
