# One study, in shards, on one type of machine. For another type, copy this file
# and change the name and the node selector. docs/other-machines.md has the commands.
#
# Samples go to a volume, because a pod's log is deleted with the pod: the cluster
# autoscaler removes a finished pod's node, whatever its safe-to-evict says.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fjbench-results
spec:
  accessModes: [ReadWriteMany]
  storageClassName: shared-files # a class that several nodes can mount, such as NFS
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: fjbench-c7g
  labels:
    app.kubernetes.io/name: fjbench
spec:
  completionMode: Indexed
  completions: 4 # the N of --shard below
  parallelism: 4
  # A retry would leave two files for one shard.
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fjbench
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      restartPolicy: Never
      # Per pod: a deadline on the Job would count queueing, and delete running pods.
      activeDeadlineSeconds: 14400
      automountServiceAccountToken: false
      nodeSelector:
        node.kubernetes.io/instance-type: c7g.4xlarge
      # Two shards on one node would share its caches and memory bandwidth.
      # With fewer nodes than shards, they run in sequence.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: fjbench
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: fjbench-results}
      containers:
        - name: fjbench
          image: registry.example.com/fjbench:latest
          args: [run, --study=standard, --shard=$(SHARD)/4, --shard-from-zero, --out=/out/$(POD_NAME).txt]
          volumeMounts:
            - {name: results, mountPath: /out}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: FJBENCH_MACHINE_ID
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          # Whole CPUs, with requests equal to limits: the kubelet's static CPU
          # manager then gives the pod exclusive CPUs.
          resources:
            requests: {cpu: "8", memory: 8Gi}
            limits: {cpu: "8", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
