"""What Airflow has and Downwind needs only for the sake of DAGs and providers that import it."""
