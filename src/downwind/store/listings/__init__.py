"""Filtered, ordered and paged queries. Filters have the names that Airflow's API gives them."""
