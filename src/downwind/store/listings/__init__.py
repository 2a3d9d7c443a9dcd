"""Filtered, ordered and paged queries, for people and their tools. Filters have the names that Airflow's API gives them."""
