"""`KubernetesExecutor`: a pod for each launch."""

from downwind.executors.kubernetes.carrier import KubernetesCarrier

__all__ = ["KubernetesCarrier"]
