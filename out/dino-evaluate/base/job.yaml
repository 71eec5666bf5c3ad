# Written by tao-compile. Change the inputs and build again; edits here are lost.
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
