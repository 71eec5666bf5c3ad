# Written by tao-compile. Change the inputs and build again; edits here are lost.
- op: replace
  path: /metadata/labels/tao-compile~1id
  value: qwen3-grpo-82e0374d
- op: replace
  path: /metadata/name
  value: qwen3-grpo-roce-82e0374d
