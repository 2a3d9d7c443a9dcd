# Lets KubernetesPodOperator run pods in downwind-tasks. Any task can then read and enter the pods of any other.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pod-operator, namespace: downwind-tasks}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/exec]  # To fetch an XCom.
    verbs: [create, get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pod-operator, namespace: downwind-tasks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pod-operator}
subjects:
  - {kind: ServiceAccount, name: task, namespace: downwind-tasks}
  - {kind: ServiceAccount, name: scheduler, namespace: downwind}  # Triggers, and tasks of LocalExecutor, run in its pod.
