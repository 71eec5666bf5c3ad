# Written by tao-compile. Change the inputs and build again; edits here are lost.
objects:
  configmap:
    apiVersion: v1
    data:
      launch.sh: |
        #!/bin/sh
        set -e
        # A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
        if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
        if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

        resolves() {
          if command -v getent >/dev/null 2>&1; then
            getent hosts "$1"
          elif command -v python3 >/dev/null 2>&1; then
            python3 -c 'import socket, sys; socket.gethostbyname(sys.argv[1])' "$1"
          else
            ping -c 1 -W 1 "$1"
          fi >/dev/null 2>&1
        }

        # TAO looks rank 0 up once, and trains alone if that fails. Three answers in a row outlast a stale DNS replica.
        await_rank0() {
          deadline=$(($(date +%s) + $1))
          until resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR" && resolves "$MASTER_ADDR"; do
            if [ "$(date +%s)" -ge "$deadline" ]; then
              echo "tao-compile: rank 0 ($MASTER_ADDR) did not appear within $1 s" >&2
              exit 1
            fi
            sleep 1
          done
        }

        # Runs a command, passes on a request to stop, and sets $status. A stopped command never counts as a success.
        supervise() {
          stopped=
          "$@" &
          child=$!
          trap 'stopped=1; kill -TERM "$child" 2>/dev/null || :' TERM INT
          status=0
          wait "$child" || status=$?
          if [ -n "$stopped" ]; then
            wait "$child" || :
            status=143
          fi
          trap 'exit 143' TERM INT
        }

        trap 'exit 143' TERM INT
        cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
        mkdir -p /workspace/runs/dino-train-8033aafd
        await_rank0 1800
        supervise "$@"
        [ "$status" = 0 ] || exit "$status"
      spec.yaml: |
        dataset:
          num_classes: 91
          batch_size: 4
          train_data_sources:
          - image_dir: /workspace/coco/train2017
            json_file: /workspace/coco/train.json
          val_data_sources:
          - image_dir: /workspace/coco/val2017
            json_file: /workspace/coco/val.json
        train:
          num_epochs: 12
          checkpoint_interval: 1
          optim:
            lr: 0.0002
          num_gpus: 8
          gpu_ids:
          - 0
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 7
          num_nodes: 2
        results_dir: /workspace/runs/dino-train-8033aafd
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
        tao-compile/id: dino-train-8033aafd
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
      name: dino-train-8033aafd
      namespace: vision
  service:
    apiVersion: v1
    kind: Service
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
        tao-compile/id: dino-train-8033aafd
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
      name: dino-train-8033aafd
      namespace: vision
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector:
        job-name: dino-train-8033aafd
  job:
    apiVersion: batch/v1
    kind: Job
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "0"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/record: '{"action":"train","image":"nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt","network_arch":"dino","results_dir":"/workspace/runs/dino-train-8033aafd","storage_tier":"A"}'
        tao-compile/wave: "0"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        kueue.x-k8s.io/queue-name: vision
        tao-compile/id: dino-train-8033aafd
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
        tao-job: dino-train-8033aafd
      name: dino-train-8033aafd
      namespace: vision
    spec:
      backoffLimit: 0
      completionMode: Indexed
      completions: 2
      parallelism: 2
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
          labels:
            app.kubernetes.io/managed-by: tao-compile
            tao-compile/id: dino-train-8033aafd
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: dino-train
            tao-job: dino-train-8033aafd
        spec:
          containers:
          - args:
            - dino
            - train
            - "-e"
            - /tao-run/spec.yaml
            command:
            - /bin/sh
            - /etc/tao-run/launch.sh
            env:
            - name: WORLD_SIZE
              value: "2"
            - name: NNODES
              value: "2"
            - name: NUM_GPU_PER_NODE
              value: "8"
            - name: NPROC_PER_NODE
              value: "8"
            - name: MASTER_ADDR
              value: dino-train-8033aafd-0.dino-train-8033aafd
            - name: MASTER_PORT
              value: "29500"
            - name: NODE_RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: TAO_JOB_ID
              value: dino-train-8033aafd
            - name: TAO_RESULTS_DIR
              value: /workspace/runs/dino-train-8033aafd
            - name: TAO_RESULTS_ROOT
              value: /workspace/runs
            - name: TAO_RUN_ID
              value: dino-train-8033aafd
            - name: HF_HOME
              value: /workspace/hf-cache
            image: nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt
            name: tao
            resources:
              limits:
                nvidia.com/gpu: "8"
              requests:
                nvidia.com/gpu: "8"
            volumeMounts:
            - mountPath: /etc/tao-run
              name: tao-run-files
              readOnly: true
            - mountPath: /tao-run
              name: tao-run
            - mountPath: /results
              name: workspace
              subPath: runs/dino-train-8033aafd
            - mountPath: /dev/shm
              name: dshm
            - mountPath: /workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          nodeSelector:
            nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
          restartPolicy: Never
          subdomain: dino-train-8033aafd
          tolerations:
          - key: nvidia.com/gpu
            operator: Exists
          volumes:
          - configMap:
              name: dino-train-8033aafd
            name: tao-run-files
          - emptyDir: {}
            name: tao-run
          - name: workspace
            persistentVolumeClaim:
              claimName: vision-workspace
          - emptyDir:
              medium: Memory
              sizeLimit: "16Gi"
            name: dshm
