"""Partitions: runs and asset events that are about one named slice of the data."""
