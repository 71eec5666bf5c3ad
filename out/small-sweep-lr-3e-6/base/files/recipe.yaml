grpo:
  num_prompts_per_step: 64
  num_generations_per_prompt: 8
  max_num_steps: 1000
  val_period: 20
  batch_multiplier: 1
loss_fn:
  reference_policy_kl_penalty: 0.02
  use_importance_sampling_correction: false
policy:
  model_name: Qwen/Qwen3-0.6B
  tokenizer:
    name: Qwen/Qwen3-0.6B
  max_total_sequence_length: 4096
  train_global_batch_size: 512
  train_micro_batch_size: 2
  logprob_batch_size: 2
  dtensor_cfg:
    enabled: true
    _v2: true
    tensor_parallel_size: 1
    context_parallel_size: 1
  megatron_cfg:
    enabled: false
  sequence_packing:
    enabled: true
  dynamic_batching:
    enabled: false
  optimizer:
    name: torch.optim.AdamW
    kwargs:
      lr: 3.0e-06
  generation:
    backend: vllm
    top_p: 1.0
    top_k: null
    vllm_cfg:
      tensor_parallel_size: 1
      pipeline_parallel_size: 1
      max_model_len: 4096
    colocated:
      enabled: true
      resources:
        num_nodes: null
        gpus_per_node: null
checkpointing:
  enabled: true
  checkpoint_dir: /mnt/rl-workspace/runs/small-sweep-lr-3e-6-60991662/checkpoints
  metric_name: val:accuracy
  save_period: 20
logger:
  log_dir: /mnt/rl-workspace/runs/small-sweep-lr-3e-6-60991662/logs
cluster:
  num_nodes: 1
  gpus_per_node: 8
  segment_size: null
