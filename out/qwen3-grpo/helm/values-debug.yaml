# Written by tao-compile. Change the inputs and build again; edits here are lost.
objects:
  configmap:
    apiVersion: v1
    data:
      entrypoint.sh: |
        python -u examples/run_grpo.py --config /etc/tao-run/recipe.yaml
      launch.sh: |
        #!/bin/bash
        set -e
        # Copies all output to the file $1. Not a pipe: a process left in the background would keep the job, and its GPUs.
        keep_log() {
          mkdir -p "$(dirname "$1")"
          : >>"$1"
          exec > >(exec tee -a "$1") 2>&1
          copier=$!
          trap 'exec >&- 2>&-; for _ in $(seq 50); do kill -0 "$copier" || break; sleep 0.1; done' EXIT
        }

        keep_log /mnt/rl-workspace/runs/qwen3-grpo-82e0374d/driver.log
        export PYTHONUNBUFFERED=1 TAO_RESULTS_DIR=/mnt/rl-workspace/runs/qwen3-grpo-82e0374d
        bash -o pipefail /etc/tao-run/entrypoint.sh 9>&-
      recipe.yaml: |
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
    immutable: true
    kind: ConfigMap
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "-1"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/wave: "-1"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        tao-compile/id: qwen3-grpo-82e0374d
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: qwen3-grpo
      name: qwen3-grpo-82e0374d
      namespace: rl
  compute-domain-channel:
    apiVersion: resource.nvidia.com/v1beta1
    kind: ComputeDomain
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "-1"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/wave: "-1"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        tao-compile/id: qwen3-grpo-82e0374d
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: qwen3-grpo
      name: qwen3-grpo-compute-domain-82e0374d
      namespace: rl
    spec:
      channel:
        resourceClaimTemplate:
          name: qwen3-grpo-compute-domain-82e0374d
      numNodes: 0
  roce-channel:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "-1"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/wave: "-1"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        tao-compile/id: qwen3-grpo-82e0374d
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: qwen3-grpo
      name: qwen3-grpo-roce-82e0374d
      namespace: rl
    spec:
      spec:
        devices:
          requests:
          - exactly:
              count: 8
              deviceClassName: roce.networking.k8s.aws
            name: roce
  rayjob:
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
        tao-compile/record: '{"action":"grpo","image":"nvcr.io/nvidia/nemo-rl:v0.7.0","network_arch":"nemo-rl","results_dir":"/mnt/rl-workspace/runs/qwen3-grpo-82e0374d/checkpoints","storage_tier":"A"}'
        tao-compile/wave: "0"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        kai.scheduler/queue: rl
        tao-compile/id: qwen3-grpo-82e0374d
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: qwen3-grpo
      name: qwen3-grpo-82e0374d
      namespace: rl
    spec:
      entrypoint: bash -o pipefail /etc/tao-run/launch.sh
      jobId: qwen3-grpo-82e0374d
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
                tao-compile/id: qwen3-grpo-82e0374d
                tao-compile/owner: researcher
                tao-compile/role: training
                tao-compile/run: qwen3-grpo
            spec:
              containers:
              - env:
                - name: NRL_K8S_RUN_ID
                  value: qwen3-grpo-82e0374d
                - name: TAO_CONFIG_PATH
                  value: /etc/tao-run/recipe.yaml
                - name: TAO_RUN_ID
                  value: qwen3-grpo-82e0374d
                - name: NCCL_DEBUG
                  value: INFO
                - name: PYTHONFAULTHANDLER
                  value: "1"
                - name: RAY_DEDUP_LOGS
                  value: "0"
                - name: TORCH_DISTRIBUTED_DEBUG
                  value: INFO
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
                  name: qwen3-grpo-82e0374d
                name: tao-run-files
              - emptyDir:
                  medium: Memory
                  sizeLimit: "10Gi"
                name: dshm
              - name: workspace
                persistentVolumeClaim:
                  claimName: rl-workspace
        workerGroupSpecs:
        - groupName: gpu-workers-segment-0
          maxReplicas: 4
          minReplicas: 4
          rayStartParams:
            num-gpus: "4"
          replicas: 4
          template:
            metadata:
              annotations:
                cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
                kai.scheduler/topology: gb300-topology
                kai.scheduler/topology-required-placement: nvidia.com/gpu.clique
                karpenter.sh/do-not-disrupt: "true"
                ray.io/overwrite-container-cmd: "true"
              labels:
                app.kubernetes.io/managed-by: tao-compile
                kai.scheduler/queue: rl
                tao-compile/id: qwen3-grpo-82e0374d
                tao-compile/owner: researcher
                tao-compile/role: training
                tao-compile/run: qwen3-grpo
            spec:
              containers:
              - args:
                - |
                  ulimit -n 65536
                  # NeMo-RL honours cluster.segment_size only if each Ray node names its NVLink domain, and KubeRay does not.
                  domain=$$(nvidia-smi -q 2>/dev/null | sed -n 's/^[[:space:]]*ClusterUUID *: *\([0-9A-Fa-f-]\{8,\}\).*/\1/p' | head -n 1)
                  if [[ $$domain == *[1-9A-Fa-f]* ]]; then  # a GPU outside any fabric reports zeros
                    rank=$$(cksum <<<"$$HOSTNAME")
                    KUBERAY_GEN_RAY_START_CMD+=" --resources='{\"nvlink_domain_$$domain\": 1, \"topo_rank\": $$(($${rank%% *} % 1000000000 + 1))}'"
                  else
                    echo "tao-compile: nvidia-smi names no NVLink domain, so NeMo-RL cannot place segments on this node" >&2
                  fi
                  eval "$$KUBERAY_GEN_RAY_START_CMD"
                command:
                - /bin/bash
                - "-c"
                - "--"
                env:
                - name: NCCL_DEBUG
                  value: INFO
                - name: PYTHONFAULTHANDLER
                  value: "1"
                - name: RAY_DEDUP_LOGS
                  value: "0"
                - name: TORCH_DISTRIBUTED_DEBUG
                  value: INFO
                - name: NCCL_MNNVL_ENABLE
                  value: "1"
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
                  claims:
                  - name: compute-domain-channel
                  - name: roce-channel
                  limits:
                    cpu: "132"
                    memory: "900Gi"
                    nvidia.com/gpu: "4"
                  requests:
                    cpu: "120"
                    memory: "850Gi"
                    nvidia.com/gpu: "4"
                securityContext:
                  capabilities:
                    add:
                    - IPC_LOCK
                volumeMounts:
                - mountPath: /dev/shm
                  name: dshm
                - mountPath: /mnt/rl-workspace
                  name: workspace
              imagePullSecrets:
              - name: nvcr-secret
              nodeSelector:
                nvidia.com/gpu.product: NVIDIA-GB300
              resourceClaims:
              - name: compute-domain-channel
                resourceClaimTemplateName: qwen3-grpo-compute-domain-82e0374d
              - name: roce-channel
                resourceClaimTemplateName: qwen3-grpo-roce-82e0374d
              schedulerName: kai-scheduler
              tolerations:
              - operator: Exists
              volumes:
              - emptyDir:
                  medium: Memory
                  sizeLimit: "64Gi"
                name: dshm
              - name: workspace
                persistentVolumeClaim:
                  claimName: rl-workspace
        - groupName: gpu-workers-segment-1
          maxReplicas: 4
          minReplicas: 4
          rayStartParams:
            num-gpus: "4"
          replicas: 4
          template:
            metadata:
              annotations:
                cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
                kai.scheduler/topology: gb300-topology
                kai.scheduler/topology-required-placement: nvidia.com/gpu.clique
                karpenter.sh/do-not-disrupt: "true"
                ray.io/overwrite-container-cmd: "true"
              labels:
                app.kubernetes.io/managed-by: tao-compile
                kai.scheduler/queue: rl
                tao-compile/id: qwen3-grpo-82e0374d
                tao-compile/owner: researcher
                tao-compile/role: training
                tao-compile/run: qwen3-grpo
            spec:
              containers:
              - args:
                - |
                  ulimit -n 65536
                  # NeMo-RL honours cluster.segment_size only if each Ray node names its NVLink domain, and KubeRay does not.
                  domain=$$(nvidia-smi -q 2>/dev/null | sed -n 's/^[[:space:]]*ClusterUUID *: *\([0-9A-Fa-f-]\{8,\}\).*/\1/p' | head -n 1)
                  if [[ $$domain == *[1-9A-Fa-f]* ]]; then  # a GPU outside any fabric reports zeros
                    rank=$$(cksum <<<"$$HOSTNAME")
                    KUBERAY_GEN_RAY_START_CMD+=" --resources='{\"nvlink_domain_$$domain\": 1, \"topo_rank\": $$(($${rank%% *} % 1000000000 + 1))}'"
                  else
                    echo "tao-compile: nvidia-smi names no NVLink domain, so NeMo-RL cannot place segments on this node" >&2
                  fi
                  eval "$$KUBERAY_GEN_RAY_START_CMD"
                command:
                - /bin/bash
                - "-c"
                - "--"
                env:
                - name: NCCL_DEBUG
                  value: INFO
                - name: PYTHONFAULTHANDLER
                  value: "1"
                - name: RAY_DEDUP_LOGS
                  value: "0"
                - name: TORCH_DISTRIBUTED_DEBUG
                  value: INFO
                - name: NCCL_MNNVL_ENABLE
                  value: "1"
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
                  claims:
                  - name: compute-domain-channel
                  - name: roce-channel
                  limits:
                    cpu: "132"
                    memory: "900Gi"
                    nvidia.com/gpu: "4"
                  requests:
                    cpu: "120"
                    memory: "850Gi"
                    nvidia.com/gpu: "4"
                securityContext:
                  capabilities:
                    add:
                    - IPC_LOCK
                volumeMounts:
                - mountPath: /dev/shm
                  name: dshm
                - mountPath: /mnt/rl-workspace
                  name: workspace
              imagePullSecrets:
              - name: nvcr-secret
              nodeSelector:
                nvidia.com/gpu.product: NVIDIA-GB300
              resourceClaims:
              - name: compute-domain-channel
                resourceClaimTemplateName: qwen3-grpo-compute-domain-82e0374d
              - name: roce-channel
                resourceClaimTemplateName: qwen3-grpo-roce-82e0374d
              schedulerName: kai-scheduler
              tolerations:
              - operator: Exists
              volumes:
              - emptyDir:
                  medium: Memory
                  sizeLimit: "64Gi"
                name: dshm
              - name: workspace
                persistentVolumeClaim:
                  claimName: rl-workspace
      shutdownAfterJobFinishes: true
      submissionMode: HTTPMode
      ttlSecondsAfterFinished: 0
