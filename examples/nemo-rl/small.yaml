defaults: base.yaml

policy:
  model_name: Qwen/Qwen3-0.6B

cluster:
  gpus_per_node: 8
