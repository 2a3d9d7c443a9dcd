"""The part of a DAG that reads its own history, as Airflow 2's task code may."""

from __future__ import annotations


class DagHistory:
    dag_id: str
