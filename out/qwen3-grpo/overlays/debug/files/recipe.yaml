grpo:
  num_prompts_per_step: 64
  num_generations_per_prompt: 8
  max_num_steps: 200
  val_period: 20
  batch_multiplier: 1
loss_fn:
  reference_policy_kl_penalty: 0.02
  use_importance_sampling_correction: false
policy:
  model_name: Qwen/Qwen3-8B
  tokenizer:
    name: Qwen/Qwen3-8B
  max_total_sequence_length: 4096
  train_global_batch_size: 512
  train_micro_batch_size: 2
  logprob_batch_size: 2
  dtensor_cfg:
    enabled: true
    _v2: true
    tensor_parallel_size: 2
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
      lr: 1.0e-06
  generation:
    backend: vllm
    top_p: 1.0
    top_k: null
    vllm_cfg:
      tensor_parallel_size: 1
      pipeline_parallel_size: 1
      max_model_len: 4096
    colocated:
      enabled: false
      resources:
        num_nodes: 4
        gpus_per_node: 4
checkpointing:
  enabled: true
  checkpoint_dir: /mnt/rl-workspace/runs/qwen3-grpo-82e0374d/checkpoints
  metric_name: val:accuracy
  save_period: 20
logger:
  log_dir: /mnt/rl-workspace/runs/qwen3-grpo-82e0374d/logs
cluster:
  num_nodes: 8
  gpus_per_node: 4
  segment_size: 4
