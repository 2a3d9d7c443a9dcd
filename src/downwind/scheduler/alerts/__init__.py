"""Alerts for the whole installation: finding lasting troubles, and sending what is due."""
