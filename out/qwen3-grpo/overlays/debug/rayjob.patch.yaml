# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: replace
  path: /metadata/annotations/tao-compile~1record
  value: '{"action":"grpo","image":"nvcr.io/nvidia/nemo-rl:v0.7.0","network_arch":"nemo-rl","results_dir":"/mnt/rl-workspace/runs/qwen3-grpo-82e0374d/checkpoints","storage_tier":"A"}'
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /metadata/name
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/jobId
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/0/value
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/2/value
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/3/value
  value: INFO
- op: add
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/4
  value:
    name: PYTHONFAULTHANDLER
    value: "1"
- op: add
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/5
  value:
    name: RAY_DEDUP_LOGS
    value: "0"
- op: add
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/containers/0/env/6
  value:
    name: TORCH_DISTRIBUTED_DEBUG
    value: INFO
- op: replace
  path: /spec/rayClusterSpec/headGroupSpec/template/spec/volumes/0/configMap/name
  value: qwen3-grpo-82e0374d
- op: test
  path: /spec/rayClusterSpec/workerGroupSpecs/0/groupName
  value: gpu-workers-segment-0
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/env/0/value
  value: INFO
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/env/1
  value:
    name: PYTHONFAULTHANDLER
    value: "1"
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/env/2
  value:
    name: RAY_DEDUP_LOGS
    value: "0"
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/containers/0/env/3
  value:
    name: TORCH_DISTRIBUTED_DEBUG
    value: INFO
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/resourceClaims/0/resourceClaimTemplateName
  value: qwen3-grpo-compute-domain-82e0374d
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/0/template/spec/resourceClaims/1/resourceClaimTemplateName
  value: qwen3-grpo-roce-82e0374d
- op: test
  path: /spec/rayClusterSpec/workerGroupSpecs/1/groupName
  value: gpu-workers-segment-1
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/containers/0/env/0/value
  value: INFO
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/containers/0/env/1
  value:
    name: PYTHONFAULTHANDLER
    value: "1"
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/containers/0/env/2
  value:
    name: RAY_DEDUP_LOGS
    value: "0"
- op: add
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/containers/0/env/3
  value:
    name: TORCH_DISTRIBUTED_DEBUG
    value: INFO
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/resourceClaims/0/resourceClaimTemplateName
  value: qwen3-grpo-compute-domain-82e0374d
- op: replace
  path: /spec/rayClusterSpec/workerGroupSpecs/1/template/spec/resourceClaims/1/resourceClaimTemplateName
  value: qwen3-grpo-roce-82e0374d
