# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: qwen3-grpo-563d97d0
- op: replace
  path: /metadata/name
  value: qwen3-grpo-compute-domain-563d97d0
- op: replace
  path: /spec/channel/resourceClaimTemplate/name
  value: qwen3-grpo-compute-domain-563d97d0
