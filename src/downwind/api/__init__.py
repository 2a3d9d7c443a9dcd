"""Airflow's REST API, as a thin face on `actions`."""
