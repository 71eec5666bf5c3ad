description: Use only what the Hugging Face cache holds, and keep Weights & Biases logs on disk
infra:
  launch:
    env:
      HF_DATASETS_OFFLINE: "1"
      HF_HUB_OFFLINE: "1"
      TRANSFORMERS_OFFLINE: "1"
      WANDB_MODE: offline
