"""What the API answers with, in the shapes that Airflow 3 gives it."""
