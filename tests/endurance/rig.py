"""What the long checks share: their options, and an engine on a database of its own."""

import argparse
import shutil
import signal
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tests.support.engine import Engine
from tests.support.postgres import Postgres, find_programs


def arguments(about, **numbers):
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=("sqlite", "postgres"), default="sqlite")
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"(default: {default})")
    return parser.parse_args()


def own_memory(process):
    """The bytes that no file backs."""
    info = process.memory_info()
    return info.rss - info.shared


@contextmanager
def rig(database):
    """Yields an engine that is not yet started, and its PostgreSQL server if any. A failure leaves the home behind."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    home, postgres = Path(tempfile.mkdtemp(prefix="downwind-")), None
    print(f"The home is {home}.", flush=True)
    with ExitStack() as stack:
        if database == "postgres":
            postgres = stack.enter_context(closing(Postgres(find_programs())))
            postgres.start()
        engine = Engine(home, postgres and postgres.new_database())
        stack.callback(engine.kill)
        yield engine, postgres
    shutil.rmtree(home)
