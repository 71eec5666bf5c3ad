# The settings that these examples share. It shows the keys that tao-compile checks, and is too short to train with:
# a real recipe inherits from one of NeMo-RL's own, such as examples/configs/grpo_math_1B.yaml.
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
  model_name: ???
  tokenizer:
    name: ${policy.model_name}
  max_total_sequence_length: 4096
  train_global_batch_size: ${mul:${grpo.num_prompts_per_step},${grpo.num_generations_per_prompt}}
  train_micro_batch_size: 2
  logprob_batch_size: ${.train_micro_batch_size}
  dtensor_cfg: {enabled: true, _v2: true, tensor_parallel_size: 1, context_parallel_size: 1}
  megatron_cfg: {enabled: false}
  sequence_packing: {enabled: true}
  dynamic_batching: {enabled: false}
  optimizer:
    name: torch.optim.AdamW
    kwargs: {lr: 1e-6}
  generation:
    backend: vllm
    top_p: 1.0
    top_k: null
    vllm_cfg:
      tensor_parallel_size: 1
      pipeline_parallel_size: 1
      max_model_len: ${policy.max_total_sequence_length}
    colocated:
      enabled: true
      resources: {num_nodes: null, gpus_per_node: null}

checkpointing:
  enabled: true
  checkpoint_dir: results
  metric_name: val:accuracy
  save_period: 20

logger:
  log_dir: logs

cluster:
  num_nodes: 1
  gpus_per_node: 4
  segment_size: null
