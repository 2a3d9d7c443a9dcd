"""The real scheduler, actions and store, with a fake clock and model workers, under faults drawn from a seed."""
