# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- "../../base"
configMapGenerator:
- name: dino-train-66a6a79a
  namespace: vision
  files:
  - files/spec.yaml
  options:
    disableNameSuffixHash: true
    immutable: true
    labels:
      app.kubernetes.io/managed-by: tao-compile
      tao-compile/id: dino-train-66a6a79a
      tao-compile/owner: researcher
      tao-compile/role: training
      tao-compile/run: dino-train
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      argocd.argoproj.io/sync-wave: "-1"
      helm.sh/resource-policy: keep
      kustomize.toolkit.fluxcd.io/prune: disabled
      kustomize.toolkit.fluxcd.io/substitute: disabled
      tao-compile/wave: "-1"
  behavior: merge
patches:
- path: configmap.patch.yaml
  target:
    kind: ConfigMap
    name: dino-train-66a6a79a
- path: service.patch.yaml
  target:
    kind: Service
    name: dino-train-66a6a79a
- path: job.patch.yaml
  target:
    kind: Job
    name: dino-train-66a6a79a
