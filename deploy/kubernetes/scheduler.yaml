# One leads and the other stands by. Each has a worker, which parses DAG files and runs triggers and callbacks.
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, namespace: downwind}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: scheduler}
    spec:
      serviceAccountName: scheduler
      terminationGracePeriodSeconds: 45  # More than [downwind] stop_grace.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 50000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: downwind
          args: [downwind, scheduler]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: DOWNWIND_DATABASE_URL
              valueFrom: {secretKeyRef: {name: keys, key: database-url}}
            - name: AIRFLOW__CORE__FERNET_KEY
              valueFrom: {secretKeyRef: {name: keys, key: fernet-key}}
          livenessProbe:
            exec:
              command: [downwind, jobs, check, --job-type, SchedulerJob, --local]
            periodSeconds: 60
            timeoutSeconds: 20
            failureThreshold: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          volumeMounts:
            - {name: files, mountPath: /var/lib/downwind}
            - {name: pod-template, mountPath: /etc/downwind, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: files
          persistentVolumeClaim: {claimName: files}
        - name: pod-template
          configMap: {name: pod-template}
