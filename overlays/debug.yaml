description: Verbose NCCL, PyTorch and Ray logs, for a run that hangs or crashes
infra:
  launch:
    env:
      NCCL_DEBUG: INFO
      PYTHONFAULTHANDLER: "1"
      RAY_DEDUP_LOGS: "0"
      TORCH_DISTRIBUTED_DEBUG: INFO
