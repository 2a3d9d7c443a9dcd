"""Airflow 2's date helpers."""

from __future__ import annotations

from datetime import datetime, timedelta

from downwind.sdk import timezone


def days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    today = timezone.utcnow().replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
    return today - timedelta(days=n)
