"""The `downwind` command."""
