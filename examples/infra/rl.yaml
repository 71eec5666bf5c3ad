profile: gb300
namespace: rl
image: nvcr.io/nvidia/nemo-rl:v0.7.0
imagePullSecrets: [nvcr-secret]
scheduler: {kind: kai, queue: rl}
workspace: {kind: pvc, pvcName: rl-workspace, mountPath: /mnt/rl-workspace}
launch:
  env: {NCCL_DEBUG: WARN}
  secretEnv:
    WANDB_API_KEY: {name: wandb, key: api-key}
