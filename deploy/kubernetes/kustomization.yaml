# Downwind with KubernetesExecutor. docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yaml
  - rbac.yaml
  - settings.yaml
  - storage.yaml
  - migrate.yaml
  - scheduler.yaml
  - api.yaml
  # - pod-operator-rbac.yaml  # For KubernetesPodOperator.

# Your build of the Dockerfile that `downwind init --compose` writes. Name it in pod-template.yaml too.
images:
  - name: downwind
    newName: downwind
    newTag: local

configMapGenerator:
  - name: pod-template
    namespace: downwind
    files: [pod-template.yaml]
    options: {disableNameSuffixHash: true}  # The scheduler reads it for each pod, and needs no restart.
