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
  path: /metadata/annotations/tao-compile~1record
  value: '{"action":"train","image":"nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt","network_arch":"dino","results_dir":"/workspace/runs/dino-train-fec89978","storage_tier":"A"}'
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: dino-train-fec89978
- op: replace
  path: /metadata/labels/tao-job
  value: dino-train-fec89978
- op: replace
  path: /metadata/name
  value: dino-train-fec89978
- op: add
  path: /spec/activeDeadlineSeconds
  value: 3600
- op: replace
  path: /spec/template/metadata/labels/tao-compile~1id
  value: dino-train-fec89978
- op: replace
  path: /spec/template/metadata/labels/tao-job
  value: dino-train-fec89978
- op: replace
  path: /spec/template/spec/containers/0/env/4/value
  value: dino-train-fec89978-0.dino-train-fec89978
- op: replace
  path: /spec/template/spec/containers/0/env/8/value
  value: dino-train-fec89978
- op: replace
  path: /spec/template/spec/containers/0/env/9/value
  value: /workspace/runs/dino-train-fec89978
- op: replace
  path: /spec/template/spec/containers/0/env/11/value
  value: dino-train-fec89978
- op: replace
  path: /spec/template/spec/containers/0/volumeMounts/2/subPath
  value: runs/dino-train-fec89978
- op: replace
  path: /spec/template/spec/subdomain
  value: dino-train-fec89978
- op: replace
  path: /spec/template/spec/volumes/0/configMap/name
  value: dino-train-fec89978
