# Written by tao-compile. Change the inputs and build again; edits here are lost.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    kustomize.toolkit.fluxcd.io/substitute: disabled
    tao-compile/record: '{"action":"grpo","image":"nvcr.io/nvidia/nemo-rl:v0.7.0","network_arch":"nemo-rl","results_dir":"/mnt/rl-workspace/runs/small-sweep-lr-1e-6-7fc7c37c/checkpoints","storage_tier":"A"}'
    tao-compile/wave: "0"
  labels:
    app.kubernetes.io/managed-by: tao-compile
    kai.scheduler/queue: rl
    tao-compile/id: small-sweep-lr-1e-6-7fc7c37c
    tao-compile/owner: researcher
    tao-compile/role: training
    tao-compile/run: small-sweep-lr-1e-6
  name: small-sweep-lr-1e-6-7fc7c37c
  namespace: rl
spec:
  entrypoint: bash -o pipefail /etc/tao-run/launch.sh
  jobId: small-sweep-lr-1e-6-7fc7c37c
  preRunningDeadlineSeconds: 86400
  rayClusterSpec:
    headGroupSpec:
      rayStartParams:
        dashboard-host: "0.0.0.0"
        num-cpus: "0"
        num-gpus: "0"
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
          labels:
            app.kubernetes.io/managed-by: tao-compile
            kai.scheduler/queue: rl
            tao-compile/id: small-sweep-lr-1e-6-7fc7c37c
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: small-sweep-lr-1e-6
        spec:
          containers:
          - env:
            - name: NRL_K8S_RUN_ID
              value: small-sweep-lr-1e-6-7fc7c37c
            - name: TAO_CONFIG_PATH
              value: /etc/tao-run/recipe.yaml
            - name: TAO_RUN_ID
              value: small-sweep-lr-1e-6-7fc7c37c
            - name: NCCL_DEBUG
              value: WARN
            - name: HF_HOME
              value: /mnt/rl-workspace/hf-cache
            - name: WANDB_API_KEY
              valueFrom:
                secretKeyRef:
                  key: api-key
                  name: wandb
            image: nvcr.io/nvidia/nemo-rl:v0.7.0
            name: ray-head
            ports:
            - containerPort: 6379
              name: gcs-server
            - containerPort: 8265
              name: dashboard
            - containerPort: 10001
              name: client
            resources:
              requests:
                cpu: "4"
                memory: "16Gi"
            volumeMounts:
            - mountPath: /etc/tao-run
              name: tao-run-files
              readOnly: true
            - mountPath: /dev/shm
              name: dshm
            - mountPath: /mnt/rl-workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          schedulerName: kai-scheduler
          volumes:
          - configMap:
              name: small-sweep-lr-1e-6-7fc7c37c
            name: tao-run-files
          - emptyDir:
              medium: Memory
              sizeLimit: "10Gi"
            name: dshm
          - name: workspace
            persistentVolumeClaim:
              claimName: rl-workspace
    workerGroupSpecs:
    - groupName: gpu-workers
      maxReplicas: 1
      minReplicas: 1
      rayStartParams:
        num-gpus: "8"
      replicas: 1
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
          labels:
            app.kubernetes.io/managed-by: tao-compile
            kai.scheduler/queue: rl
            tao-compile/id: small-sweep-lr-1e-6-7fc7c37c
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: small-sweep-lr-1e-6
        spec:
          containers:
          - env:
            - name: NCCL_DEBUG
              value: WARN
            - name: HF_HOME
              value: /mnt/rl-workspace/hf-cache
            - name: WANDB_API_KEY
              valueFrom:
                secretKeyRef:
                  key: api-key
                  name: wandb
            image: nvcr.io/nvidia/nemo-rl:v0.7.0
            name: ray-worker
            resources:
              limits:
                nvidia.com/gpu: "8"
              requests:
                nvidia.com/gpu: "8"
            volumeMounts:
            - mountPath: /dev/shm
              name: dshm
            - mountPath: /mnt/rl-workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          nodeSelector:
            nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
          schedulerName: kai-scheduler
          tolerations:
          - key: nvidia.com/gpu
            operator: Exists
          volumes:
          - emptyDir:
              medium: Memory
              sizeLimit: "16Gi"
            name: dshm
          - name: workspace
            persistentVolumeClaim:
              claimName: rl-workspace
  shutdownAfterJobFinishes: true
  submissionMode: HTTPMode
  ttlSecondsAfterFinished: 0
