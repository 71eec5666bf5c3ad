# Four nodes train and four generate, each four in one NVLink domain.
defaults: base.yaml

policy:
  model_name: Qwen/Qwen3-8B
  dtensor_cfg: {tensor_parallel_size: 2}
  generation:
    colocated:
      enabled: false
      resources: {num_nodes: 4, gpus_per_node: 4}

cluster:
  num_nodes: 8
  gpus_per_node: 4
  segment_size: 4
