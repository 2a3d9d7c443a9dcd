# Task logs, which the schedulers and the API servers share. No task's pod mounts it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: files, namespace: downwind}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
