# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: resource.nvidia.com/v1beta1
kind: ComputeDomain
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
    tao-compile/wave: "-1"
  labels:
    app.kubernetes.io/managed-by: tao-compile
    tao-compile/id: qwen3-grpo-53eb1714
    tao-compile/owner: researcher
    tao-compile/role: training
    tao-compile/run: qwen3-grpo
  name: qwen3-grpo-compute-domain-53eb1714
  namespace: rl
spec:
  channel:
    resourceClaimTemplate:
      name: qwen3-grpo-compute-domain-53eb1714
  numNodes: 0
