# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /metadata/name
  value: qwen3-grpo-compute-domain-82e0374d
- op: replace
  path: /spec/channel/resourceClaimTemplate/name
  value: qwen3-grpo-compute-domain-82e0374d
