# Written by tao-compile. Change the inputs and build again; edits here are lost.
objects:
  stage-configmap:
    apiVersion: v1
    data:
      stage.sh: |
        #!/bin/sh
        set -e
        # TAO's older names for the credentials.
        export AWS_ACCESS_KEY_ID="${AWS_ACCESS_KEY_ID:-${ACCESS_KEY:-}}"
        export AWS_SECRET_ACCESS_KEY="${AWS_SECRET_ACCESS_KEY:-${SECRET_KEY:-}}"
        export RCLONE_S3_ENDPOINT="${AWS_ENDPOINT_URL:-${S3_ENDPOINT_URL:-${TAO_S3_ENDPOINT:-}}}"
        export RCLONE_S3_REGION="${AWS_DEFAULT_REGION:-${CLOUD_REGION:-${AWS_REGION:-}}}"
        if [ -n "$RCLONE_S3_ENDPOINT" ]; then provider=Other; else provider=AWS; fi
        export RCLONE_S3_PROVIDER="${RCLONE_S3_PROVIDER:-$provider}"
        export RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_CONFIG=/dev/null

        # Copies the S3 object or prefix $2 to $3. rclone takes a prefix that is not there for an empty folder.
        fetch() {
          need=$1 from=$2 to=$3
          shift 3
          echo "tao-compile: fetching s3://$from"
          rclone copyto "$@" ":s3:$from" "$to" || [ $? = 3 ]
          if [ ! -e "$to" ]; then
            echo "tao-compile: there is nothing at s3://$from" >&2
            [ "$need" = optional ]
          fi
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

        mkdir -p /workspace/runs/dino-evaluate-0a179e1e/.tao
        rm -f /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.failed /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done
        trap '[ -e /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done ] || touch /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.failed' EXIT
        main() {
          fetch required models/dino/epoch_011.pth /workspace/runs/dino-evaluate-0a179e1e/inputs/d61bcbd0/epoch_011.pth
          touch /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e.done
        }
        supervise 0 main "$@"
    immutable: true
    kind: ConfigMap
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "-3"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/wave: "-3"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        tao-compile/id: dino-evaluate-0a179e1e
        tao-compile/owner: researcher
        tao-compile/role: stage
        tao-compile/run: dino-evaluate
      name: dino-evaluate-stage-0a179e1e
      namespace: vision
  stage-job:
    apiVersion: batch/v1
    kind: Job
    metadata:
      annotations:
        argocd.argoproj.io/compare-options: IgnoreExtraneous
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        argocd.argoproj.io/sync-wave: "-2"
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        kustomize.toolkit.fluxcd.io/substitute: disabled
        tao-compile/wave: "-2"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        tao-compile/id: dino-evaluate-0a179e1e
        tao-compile/owner: researcher
        tao-compile/role: stage
        tao-compile/run: dino-evaluate
      name: dino-evaluate-stage-0a179e1e
      namespace: vision
    spec:
      backoffLimit: 0
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
          labels:
            app.kubernetes.io/managed-by: tao-compile
            tao-compile/id: dino-evaluate-0a179e1e
            tao-compile/owner: researcher
            tao-compile/role: stage
            tao-compile/run: dino-evaluate
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    tao-compile/id: dino-evaluate-0a179e1e
                    tao-compile/role: training
                topologyKey: kubernetes.io/os
          containers:
          - command:
            - /bin/sh
            - /etc/tao-run/stage.sh
            env:
            - name: HF_HOME
              value: /workspace/hf-cache
            envFrom:
            - secretRef:
                name: s3-credentials
            image: docker.io/rclone/rclone:1.71
            name: stage
            resources:
              requests:
                cpu: "100m"
                memory: "128Mi"
            volumeMounts:
            - mountPath: /etc/tao-run
              name: tao-run-files
              readOnly: true
            - mountPath: /tao-results
              name: workspace
              subPath: runs/dino-evaluate-0a179e1e
            - mountPath: /workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          restartPolicy: Never
          volumes:
          - configMap:
              name: dino-evaluate-stage-0a179e1e
            name: tao-run-files
          - name: workspace
            persistentVolumeClaim:
              claimName: vision-workspace
  configmap:
    apiVersion: v1
    data:
      launch.sh: |
        #!/bin/sh
        set -e
        # A pipe must not hide a crash: use bash if the image has it, and pipefail wherever the shell does.
        if [ -z "${BASH_VERSION:-}" ] && command -v bash >/dev/null 2>&1; then exec bash "$0" "$@"; fi
        if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi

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
          (exec "$@")
        }
        supervise 0 main "$@"
      spec.yaml: |
        dataset:
          num_classes: 91
          test_data_sources:
            image_dir: /workspace/coco/val2017
            json_file: /workspace/coco/val.json
        evaluate:
          num_gpus: 1
          gpu_ids:
          - 0
          checkpoint: /workspace/runs/dino-evaluate-0a179e1e/inputs/d61bcbd0/epoch_011.pth
        results_dir: /workspace/runs/dino-evaluate-0a179e1e
      staged.sh: |
        #!/bin/sh
        set -e
        # Under a tool that ignores start order, this pod may get its GPUs before the staging Job has begun. It gives them
        # back at once, with the status $3, which its Job does not count as a failure. After $2 seconds of that, it gives up.
        require_staged() {
          [ ! -e "$1.done" ] || return 0
          mkdir -p "$(dirname "$1")"
          [ -s "$1.since" ] || date +%s >>"$1.since"
          if [ -e "$1.failed" ] || [ "$(date +%s)" -ge $(($(head -n 1 "$1.since") + $2)) ]; then
            echo "tao-compile: the inputs were not staged; see the staging Job's log" >&2
            exit 1
          fi
          echo "tao-compile: the inputs are not staged yet, so this pod makes way; another will follow"
          exit "$3"
        }

        require_staged /workspace/runs/dino-evaluate-0a179e1e/.tao/staging-dino-evaluate-0a179e1e 3600 75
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
        tao-compile/id: dino-evaluate-0a179e1e
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-evaluate
      name: dino-evaluate-0a179e1e
      namespace: vision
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
        tao-compile/record: '{"action":"evaluate","image":"nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt","network_arch":"dino","results_dir":"/workspace/runs/dino-evaluate-0a179e1e","storage_tier":"B"}'
        tao-compile/wave: "0"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        kueue.x-k8s.io/queue-name: vision
        tao-compile/id: dino-evaluate-0a179e1e
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-evaluate
        tao-job: dino-evaluate-0a179e1e
      name: dino-evaluate-0a179e1e
      namespace: vision
    spec:
      backoffLimit: 0
      podFailurePolicy:
        rules:
        - action: Ignore
          onExitCodes:
            containerName: staged
            operator: In
            values:
            - 75
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
          labels:
            app.kubernetes.io/managed-by: tao-compile
            tao-compile/id: dino-evaluate-0a179e1e
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: dino-evaluate
            tao-job: dino-evaluate-0a179e1e
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    tao-compile/id: dino-evaluate-0a179e1e
                    tao-compile/role: stage
                topologyKey: kubernetes.io/os
          containers:
          - args:
            - dino
            - evaluate
            - "-e"
            - /tao-run/spec.yaml
            command:
            - /bin/sh
            - /etc/tao-run/launch.sh
            env:
            - name: NNODES
              value: "1"
            - name: NUM_GPU_PER_NODE
              value: "1"
            - name: NPROC_PER_NODE
              value: "1"
            - name: MASTER_ADDR
              value: "127.0.0.1"
            - name: MASTER_PORT
              value: "29500"
            - name: NODE_RANK
              value: "0"
            - name: TAO_JOB_ID
              value: dino-evaluate-0a179e1e
            - name: TAO_RESULTS_DIR
              value: /workspace/runs/dino-evaluate-0a179e1e
            - name: TAO_RESULTS_ROOT
              value: /workspace/runs
            - name: TAO_RUN_ID
              value: dino-evaluate-0a179e1e
            - name: HF_HOME
              value: /workspace/hf-cache
            image: nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt
            name: tao
            resources:
              limits:
                nvidia.com/gpu: "1"
              requests:
                nvidia.com/gpu: "1"
            volumeMounts:
            - mountPath: /etc/tao-run
              name: tao-run-files
              readOnly: true
            - mountPath: /tao-run
              name: tao-run
            - mountPath: /results
              name: workspace
              subPath: runs/dino-evaluate-0a179e1e
            - mountPath: /workspace
              name: workspace
            - mountPath: /dev/shm
              name: dshm
          imagePullSecrets:
          - name: nvcr-secret
          initContainers:
          - command:
            - /bin/sh
            - /etc/tao-run/staged.sh
            image: docker.io/rclone/rclone:1.71
            name: staged
            resources:
              requests:
                cpu: "100m"
                memory: "128Mi"
            volumeMounts:
            - mountPath: /etc/tao-run
              name: tao-run-files
              readOnly: true
            - mountPath: /tao-run
              name: tao-run
            - mountPath: /results
              name: workspace
              subPath: runs/dino-evaluate-0a179e1e
            - mountPath: /workspace
              name: workspace
          nodeSelector:
            nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
          restartPolicy: Never
          tolerations:
          - key: nvidia.com/gpu
            operator: Exists
          volumes:
          - configMap:
              name: dino-evaluate-0a179e1e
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
