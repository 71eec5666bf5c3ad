# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: remove
  path: /metadata/annotations/argocd.argoproj.io~1compare-options
- op: remove
  path: /metadata/annotations/argocd.argoproj.io~1sync-options
- op: remove
  path: /metadata/annotations/helm.sh~1resource-policy
- op: remove
  path: /metadata/annotations/kustomize.toolkit.fluxcd.io~1prune
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: dino-train-fec89978
- op: replace
  path: /metadata/name
  value: dino-train-fec89978
