import time


def until(probe, what="", seconds=60):
    """The first true value that `probe` gives. `what` may be a function, called only to explain a failure."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what() if callable(what) else what or probe}"
        time.sleep(0.02)
    return found
