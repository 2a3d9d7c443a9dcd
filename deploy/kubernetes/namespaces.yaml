apiVersion: v1
kind: Namespace
metadata:
  name: downwind
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# A pod can mount any Secret of its namespace, and a DAG can shape its pod. So tasks run apart from the keys.
apiVersion: v1
kind: Namespace
metadata:
  name: downwind-tasks
  labels:
    pod-security.kubernetes.io/enforce: baseline  # No privileged pods, and none with the node's files.
