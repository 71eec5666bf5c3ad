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

        look_up() {
          if command -v getent >/dev/null 2>&1; then
            getent hosts "$1"
          elif command -v python3 >/dev/null 2>&1; then
            python3 -c 'import socket, sys; print(*(found[4][0] for found in socket.getaddrinfo(sys.argv[1], 0)))' "$1"
          else
            ping -c 1 -W 1 "$1" | sed -n 's/^PING [^(]*(\([^)]*\)).*/\1/p'
          fi 2>/dev/null
        }

        # Rank 0 binds to its own name, which for a while after a restart still gives its predecessor's address.
        rank0_resolves() {
          answer=$(look_up "$MASTER_ADDR") || :
          case "$NODE_RANK: $answer " in
            0:*" $TAO_POD_IP "*) return 0 ;;
            0:*) return 1 ;;
          esac
          [ -n "$answer" ]
        }

        # TAO looks rank 0 up once, and trains alone if that fails. Three answers in a row outlast a stale DNS replica.
        await_rank0() {
          echo "tao-compile: waiting for rank 0 ($MASTER_ADDR)"
          deadline=$(($(date +%s) + $1))
          until rank0_resolves && rank0_resolves && rank0_resolves; do
            if [ "$(date +%s)" -ge "$deadline" ]; then
              echo "tao-compile: rank 0 ($MASTER_ADDR) did not appear within $1 s" >&2
              exit 1
            fi
            sleep 1
          done
        }

        # Tells every process of the container to stop, and waits: $patience seconds at most, unless that is 0.
        stop_all() {
          trap '' TERM INT
          kill -TERM 0
          if [ "$patience" != 0 ]; then (sleep "$patience" && kill -KILL "$child") & fi
          wait "$child" || :
          exit 143 # whatever the command says: a stopped run is no success
        }

        supervise() {
          patience=$1
          shift
          trap stop_all TERM INT
          (
            trap 'exit 143' TERM # once the command in hand has ended
            "$@"
          ) &
          child=$! status=0
          wait "$child" || status=$?
          return "$status"
        }

        main() {
          cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
          await_rank0 1800
          (exec "$@")
        }
        supervise 0 main "$@"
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
        results_dir: /workspace/runs/dino-train-66a6a79a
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
        tao-compile/id: dino-train-66a6a79a
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
      name: dino-train-66a6a79a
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
        tao-compile/id: dino-train-66a6a79a
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
      name: dino-train-66a6a79a
      namespace: vision
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector:
        job-name: dino-train-66a6a79a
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
        tao-compile/record: '{"action":"train","image":"nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt","network_arch":"dino","results_dir":"/workspace/runs/dino-train-66a6a79a","storage_tier":"A"}'
        tao-compile/wave: "0"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        kueue.x-k8s.io/queue-name: vision
        tao-compile/id: dino-train-66a6a79a
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-train
        tao-job: dino-train-66a6a79a
      name: dino-train-66a6a79a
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
            tao-compile/id: dino-train-66a6a79a
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: dino-train
            tao-job: dino-train-66a6a79a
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
              value: dino-train-66a6a79a-0.dino-train-66a6a79a
            - name: MASTER_PORT
              value: "29500"
            - name: NODE_RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: TAO_POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: TAO_JOB_ID
              value: dino-train-66a6a79a
            - name: TAO_RESULTS_DIR
              value: /workspace/runs/dino-train-66a6a79a
            - name: TAO_RESULTS_ROOT
              value: /workspace/runs
            - name: TAO_RUN_ID
              value: dino-train-66a6a79a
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
              subPath: runs/dino-train-66a6a79a
            - mountPath: /dev/shm
              name: dshm
            - mountPath: /workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          nodeSelector:
            nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
          restartPolicy: Never
          subdomain: dino-train-66a6a79a
          tolerations:
          - key: nvidia.com/gpu
            operator: Exists
          volumes:
          - configMap:
              name: dino-train-66a6a79a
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
