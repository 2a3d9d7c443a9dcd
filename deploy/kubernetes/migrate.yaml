apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: downwind}
spec:
  ttlSecondsAfterFinished: 300  # A Job cannot be changed, so it must be gone before the next image is applied.
  template:
    spec:
      serviceAccountName: server
      restartPolicy: OnFailure
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: downwind
          args: [downwind, db, migrate]
          env:
            - name: DOWNWIND_DATABASE_URL
              valueFrom: {secretKeyRef: {name: keys, key: database-url}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
