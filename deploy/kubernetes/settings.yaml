# For the scheduler and the API server. Their secrets are in the Secret `keys`, which you make.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: downwind}
data:
  DOWNWIND_AIRFLOW_GENERATION: "3"
  AIRFLOW__LOGGING__BASE_LOG_FOLDER: /var/lib/downwind/logs
  AIRFLOW__API__HOST: 0.0.0.0
  AIRFLOW__CORE__EXECUTOR: KubernetesExecutor,LocalExecutor
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api.downwind.svc:8080/execution/
  AIRFLOW__KUBERNETES_EXECUTOR__NAMESPACE: downwind-tasks
  AIRFLOW__KUBERNETES_EXECUTOR__POD_TEMPLATE_FILE: /etc/downwind/pod-template.yaml
---
# For tasks. A setting that changes how a DAG file is read belongs in both.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: downwind-tasks}
data:
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api.downwind.svc:8080/execution/
