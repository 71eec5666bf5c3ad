description: No GPUs, for kind or minikube
notice: pods ask for no GPUs, so GPU scheduling is not exercised
gpus: 0
worker:
  shm: 1Gi
head:
  requests: {cpu: 250m, memory: 1Gi}
  shm: 1Gi
