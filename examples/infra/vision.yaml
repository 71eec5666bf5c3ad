profile: h100
namespace: vision
image: nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt
imagePullSecrets: [nvcr-secret]
scheduler: {kind: kueue, queue: vision}
workspace: {kind: pvc, pvcName: vision-workspace, mountPath: /workspace}
