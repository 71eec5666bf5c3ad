# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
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
  name: qwen3-grpo-roce-53eb1714
  namespace: rl
spec:
  spec:
    devices:
      requests:
      - exactly:
          count: 8
          deviceClassName: roce.networking.k8s.aws
        name: roce
