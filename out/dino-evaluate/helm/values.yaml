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
        export RCLONE_S3_REGION="${AWS_DEFAULT_REGION:-${CLOUD_REGION:-}}"
        export RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_S3_PROVIDER=AWS RCLONE_CONFIG=/dev/null
        if [ -n "$RCLONE_S3_ENDPOINT" ]; then RCLONE_S3_PROVIDER=Other; fi

        # Copies the S3 object or prefix $1 to $2. rclone takes a prefix that is not there for an empty folder.
        fetch() {
          echo "tao-compile: fetching s3://$1"
          rclone copyto ":s3:$1" "$2" || [ $? = 3 ]
          if [ ! -e "$2" ]; then
            echo "tao-compile: there is nothing at s3://$1" >&2
            [ "$3" = optional ]
          fi
        }

        mkdir -p /workspace/runs/dino-evaluate-9e3760cd/.tao
        chmod a+rwx /workspace/runs/dino-evaluate-9e3760cd || :
        rm -f /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.failed
        trap '[ -e /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.done ] || touch /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.failed' EXIT
        trap 'exit 143' TERM INT
        fetch models/dino/epoch_011.pth /workspace/runs/dino-evaluate-9e3760cd/inputs/evaluate.checkpoint/epoch_011.pth required
        touch /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd.done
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
        tao-compile/id: dino-evaluate-9e3760cd
        tao-compile/owner: researcher
        tao-compile/role: stage
        tao-compile/run: dino-evaluate
      name: dino-evaluate-stage-9e3760cd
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
        tao-compile/id: dino-evaluate-9e3760cd
        tao-compile/owner: researcher
        tao-compile/role: stage
        tao-compile/run: dino-evaluate
      name: dino-evaluate-stage-9e3760cd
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
            tao-compile/id: dino-evaluate-9e3760cd
            tao-compile/owner: researcher
            tao-compile/role: stage
            tao-compile/run: dino-evaluate
        spec:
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
            - mountPath: /workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          restartPolicy: Never
          volumes:
          - configMap:
              name: dino-evaluate-stage-9e3760cd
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

        # Only a tool that ignores start order gets here before the staging Job has ended.
        await_staging() {
          deadline=$(($(date +%s) + $2))
          until [ -e "$1.done" ]; do
            if [ -e "$1.failed" ] || [ "$(date +%s)" -ge "$deadline" ]; then
              echo "tao-compile: the inputs were not staged; see the staging Job's log" >&2
              exit 1
            fi
            sleep 2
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
        await_staging /workspace/runs/dino-evaluate-9e3760cd/.tao/staging-dino-evaluate-9e3760cd 3600
        cat /etc/tao-run/spec.yaml >/tao-run/spec.yaml
        mkdir -p /workspace/runs/dino-evaluate-9e3760cd
        supervise "$@"
        [ "$status" = 0 ] || exit "$status"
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
          checkpoint: /workspace/runs/dino-evaluate-9e3760cd/inputs/evaluate.checkpoint/epoch_011.pth
        results_dir: /workspace/runs/dino-evaluate-9e3760cd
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
        tao-compile/id: dino-evaluate-9e3760cd
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-evaluate
      name: dino-evaluate-9e3760cd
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
        tao-compile/record: '{"action":"evaluate","image":"nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt","network_arch":"dino","results_dir":"/workspace/runs/dino-evaluate-9e3760cd","storage_tier":"B"}'
        tao-compile/wave: "0"
      labels:
        app.kubernetes.io/managed-by: tao-compile
        kueue.x-k8s.io/queue-name: vision
        tao-compile/id: dino-evaluate-9e3760cd
        tao-compile/owner: researcher
        tao-compile/role: training
        tao-compile/run: dino-evaluate
        tao-job: dino-evaluate-9e3760cd
      name: dino-evaluate-9e3760cd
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
            tao-compile/id: dino-evaluate-9e3760cd
            tao-compile/owner: researcher
            tao-compile/role: training
            tao-compile/run: dino-evaluate
            tao-job: dino-evaluate-9e3760cd
        spec:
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
              value: dino-evaluate-9e3760cd
            - name: TAO_RESULTS_DIR
              value: /workspace/runs/dino-evaluate-9e3760cd
            - name: TAO_RESULTS_ROOT
              value: /workspace/runs
            - name: TAO_RUN_ID
              value: dino-evaluate-9e3760cd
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
              subPath: runs/dino-evaluate-9e3760cd
            - mountPath: /dev/shm
              name: dshm
            - mountPath: /workspace
              name: workspace
          imagePullSecrets:
          - name: nvcr-secret
          nodeSelector:
            nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
          restartPolicy: Never
          tolerations:
          - key: nvidia.com/gpu
            operator: Exists
          volumes:
          - configMap:
              name: dino-evaluate-9e3760cd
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
