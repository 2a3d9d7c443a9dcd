"""What the throwaway servers have in common."""

import socket


def free_port():
    """It is left in TIME_WAIT. A server can take it, but for a minute the system gives it to no other test."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


class Server:
    """`with` starts it, and closes it even if it fails to start."""

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()
