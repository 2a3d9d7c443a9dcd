"""The Airflow release that Downwind answers as, whatever a DAG's generation. Providers choose their imports by it."""

version = "3.3.2"
