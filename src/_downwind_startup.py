"""Run by `downwind.pth` as Python starts, so it imports nothing: Downwind loads on the first `import airflow`."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class FirstImport:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "airflow" or _stands_aside():
            return None
        from downwind.compat import finder

        finder.install()
        return finder.Finder.find_spec(name)


def _stands_aside() -> bool:
    import os
    from importlib.machinery import PathFinder

    if os.environ.get("DOWNWIND_SERVE_AIRFLOW") == "1":
        return False
    # Providers alone make `airflow` a namespace package, which has no origin.
    spec = PathFinder.find_spec("airflow")
    return spec is not None and spec.origin is not None


sys.meta_path.insert(0, FirstImport)
