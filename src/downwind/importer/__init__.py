"""Bringing secrets, pools, paused flags and history over from Airflow's database, which is only ever read."""
