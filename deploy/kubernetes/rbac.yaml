apiVersion: v1
kind: ServiceAccount
metadata: {name: scheduler, namespace: downwind}
---
# For the API server and the migration, which ask nothing of Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata: {name: server, namespace: downwind}
automountServiceAccountToken: false
---
# It has no rights here. Bind your cloud's identity to it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: task, namespace: downwind-tasks}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: executor, namespace: downwind-tasks}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, list, watch, delete]
  # Each pod's ticket is a Secret that the pod owns, and Kubernetes deletes the two together.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: executor, namespace: downwind-tasks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: executor}
subjects:
  - {kind: ServiceAccount, name: scheduler, namespace: downwind}
