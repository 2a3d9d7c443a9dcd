"""Airflow's version as DAGs and providers see it, whatever a DAG's generation."""

from downwind import AIRFLOW_VERSION

version = AIRFLOW_VERSION

AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = True
AIRFLOW_V_3_4_PLUS = False
