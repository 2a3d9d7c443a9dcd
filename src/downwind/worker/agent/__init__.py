"""The inside of every process that runs user code, or is the parent of one that does."""
