# Written by tao-compile. Change the inputs and build again; edits here are lost.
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
