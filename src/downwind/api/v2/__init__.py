"""The operations of `/api/v2`, a module for each subject. They have the names that Airflow gives them."""
