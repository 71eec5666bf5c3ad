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
