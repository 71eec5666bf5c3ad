description: Start again in the same folder after a failure, up to three times
infra:
  restarts: 3
