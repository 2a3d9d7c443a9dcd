# The UI, the REST API, and all that a task's pod talks to.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: downwind}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: api}
    spec:
      serviceAccountName: server
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 50000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: api
          image: downwind
          args: [downwind, api-server]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: DOWNWIND_DATABASE_URL
              valueFrom: {secretKeyRef: {name: keys, key: database-url}}
            - name: AIRFLOW__CORE__FERNET_KEY
              valueFrom: {secretKeyRef: {name: keys, key: fernet-key}}
            - name: AIRFLOW__API_AUTH__JWT_SECRET
              valueFrom: {secretKeyRef: {name: keys, key: jwt-secret}}
            - name: DOWNWIND_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: keys, key: admin-password}}
          startupProbe:
            httpGet: {path: /api/v2/monitor/health, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /api/v2/monitor/health, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /api/v2/monitor/health, port: http}
            timeoutSeconds: 20
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          volumeMounts:
            - {name: files, mountPath: /var/lib/downwind}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: files
          persistentVolumeClaim: {claimName: files}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: downwind}
spec:
  selector: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# A running task is lost if no API server answers it for half a minute.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: downwind}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: api}
