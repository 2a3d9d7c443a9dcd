"""Tickets travel through Redis or RabbitMQ to `downwind celery worker`. Celery itself is imported only on use."""

from downwind.executors.celery.carrier import CeleryCarrier

__all__ = ["CeleryCarrier"]
