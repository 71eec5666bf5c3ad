# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- "../../base"
configMapGenerator:
- name: qwen3-grpo-53eb1714
  namespace: rl
  files:
  - files/launch.sh
  - files/recipe.yaml
  options:
    disableNameSuffixHash: true
    immutable: true
    labels:
      app.kubernetes.io/managed-by: tao-compile
      tao-compile/id: qwen3-grpo-53eb1714
      tao-compile/owner: researcher
      tao-compile/role: training
      tao-compile/run: qwen3-grpo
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
    name: qwen3-grpo-53eb1714
- patch: |
    "$patch": delete
    apiVersion: resource.nvidia.com/v1beta1
    kind: ComputeDomain
    metadata:
      name: qwen3-grpo-compute-domain-53eb1714
      namespace: rl
- patch: |
    "$patch": delete
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata:
      name: qwen3-grpo-roce-53eb1714
      namespace: rl
- path: rayjob.patch.yaml
  target:
    kind: RayJob
    name: qwen3-grpo-53eb1714
