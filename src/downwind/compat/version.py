"""The Airflow release that Downwind answers as, whatever a DAG's generation. Providers choose their imports by it."""

version = "3.3.2"

AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = True
AIRFLOW_V_3_4_PLUS = False
