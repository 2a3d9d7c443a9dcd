"""Runs user code: loads DAG files, forks and supervises launches, runs callbacks and triggers."""
