"""The thin loop around `core`."""
