"""What the throwaway servers have in common."""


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
