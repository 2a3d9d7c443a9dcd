"""The `airflow.*` names, served by Downwind's own objects."""
