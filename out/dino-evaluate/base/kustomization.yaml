# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- stage-job.yaml
- job.yaml
configMapGenerator:
- name: dino-evaluate-stage-0a179e1e
  namespace: vision
  files:
  - files/stage/stage.sh
  options:
    disableNameSuffixHash: true
    immutable: true
    labels:
      app.kubernetes.io/managed-by: tao-compile
      tao-compile/id: dino-evaluate-0a179e1e
      tao-compile/owner: researcher
      tao-compile/role: stage
      tao-compile/run: dino-evaluate
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      argocd.argoproj.io/sync-wave: "-3"
      helm.sh/resource-policy: keep
      kustomize.toolkit.fluxcd.io/prune: disabled
      kustomize.toolkit.fluxcd.io/substitute: disabled
      tao-compile/wave: "-3"
- name: dino-evaluate-0a179e1e
  namespace: vision
  files:
  - files/launch.sh
  - files/spec.yaml
  - files/staged.sh
  options:
    disableNameSuffixHash: true
    immutable: true
    labels:
      app.kubernetes.io/managed-by: tao-compile
      tao-compile/id: dino-evaluate-0a179e1e
      tao-compile/owner: researcher
      tao-compile/role: training
      tao-compile/run: dino-evaluate
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      argocd.argoproj.io/sync-wave: "-1"
      helm.sh/resource-policy: keep
      kustomize.toolkit.fluxcd.io/prune: disabled
      kustomize.toolkit.fluxcd.io/substitute: disabled
      tao-compile/wave: "-1"
