# Each task's pod starts from this. The scheduler adds its name, its command and its ticket.
apiVersion: v1
kind: Pod
metadata:
  labels: {app.kubernetes.io/name: downwind, app.kubernetes.io/component: task}
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
spec:
  serviceAccountName: task
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: base
      image: downwind:local
      envFrom:
        - configMapRef: {name: settings}
      resources:
        requests: {cpu: 250m, memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
