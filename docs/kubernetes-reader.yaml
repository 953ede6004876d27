# Mounts the results of kubernetes-job.yaml for kubectl cp, which needs tar in the container.
apiVersion: v1
kind: Pod
metadata:
  name: fjbench-reader
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile:
      type: RuntimeDefault
  volumes:
    - name: results
      persistentVolumeClaim: {claimName: fjbench-results, readOnly: true}
  containers:
    - name: reader
      image: docker.io/library/busybox:1.37
      command: [sleep, "3600"]
      volumeMounts:
        - {name: results, mountPath: /out}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
