"""Delivers orders to a worker and brings back its requests. Nothing else."""
