# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: v1
kind: Service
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
    tao-compile/id: dino-train-66a6a79a
    tao-compile/owner: researcher
    tao-compile/role: training
    tao-compile/run: dino-train
  name: dino-train-66a6a79a
  namespace: vision
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: dino-train-66a6a79a
