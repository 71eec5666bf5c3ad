"""A valid infra file with an inline Ray cluster, for grpo.yaml. It has one thing on each line, to edit or to mark."""

from support.project import INFRA

CLUSTER = """\
kuberay:
  training:
    name: trainer
    spec:
      rayVersion: "2.52.0"
      headGroupSpec:
        rayStartParams: {num-cpus: "0", num-gpus: "0"}
        template:
          spec:
            containers:
              - name: ray-head
                ports: [{containerPort: 6379, name: gcs}]
      workerGroupSpecs:
        - groupName: workers
          replicas: 4
          minReplicas: 4
          maxReplicas: 4
          rayStartParams:
            num-gpus: "4"
          template:
            metadata:
              labels: {team: rl}
            spec:
              nodeSelector: {nvidia.com/gpu.product: NVIDIA-GB300}
              tolerations: [{operator: Exists}]
              volumes:
                - {name: dshm, emptyDir: {medium: Memory, sizeLimit: 64Gi}}
              containers:
                - name: ray-worker
                  env:
                    - {name: NCCL_DEBUG, value: WARN}
                  volumeMounts:
                    - {name: dshm, mountPath: /dev/shm}
                  resources:
                    requests: {cpu: 32, memory: 200Gi}
                    limits: {cpu: 64, memory: 400Gi, nvidia.com/gpu: 4}
"""
INLINE = INFRA + CLUSTER
DEPLOYMENT = """\
deployments:
  judge:
    name: judge
    spec:
      replicas: 1
      selector: {matchLabels: {app: judge}}
      template:
        metadata: {labels: {app: judge}}
        spec:
          containers:
            - name: server
              ports: [{containerPort: 8000, name: http}]
"""
