"""Decisions, with no I/O and no clock, and the records and messages that both sides share."""
