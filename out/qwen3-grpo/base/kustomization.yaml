# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- compute-domain-channel.yaml
- roce-channel.yaml
- rayjob.yaml
configMapGenerator:
- name: qwen3-grpo-53eb1714
  namespace: rl
  files:
  - files/entrypoint.sh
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
configurations:
- transformers.yaml
