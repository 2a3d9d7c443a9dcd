"""Downwind: a workflow orchestrator that runs Apache Airflow's DAGs unchanged."""

__version__ = "0.1.0"
