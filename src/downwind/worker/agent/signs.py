"""The signs that two executions of a DAG file might differ."""

from __future__ import annotations

import random
import sys
from datetime import date
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from types import BuiltinFunctionType, CodeType
from typing import NamedTuple

from downwind.worker.agent.origins import STANDARD_LIBRARY
from downwind.worker.tracebacks import OUR_FOLDER


class Impurity(NamedTuple):
    reason: str
    is_volatile: bool = False
    """No watch can tell when the file would give another result, so it is parsed on a timer."""


CLOCK = Impurity("read the clock", True)
OUTSIDE = Impurity("reached the network or a database", True)
PROGRAM = Impurity("started a program or a thread", True)
NATIVE = Impurity("called compiled code that cannot be observed", True)
LOOKUP = Impurity("looked at the file system", True)
CHANCE = Impurity("drew random numbers")
CONTEXT = Impurity("read the parsing context")
DATA = Impurity("read a data file or a folder")
WROTE = Impurity("changed a file")
PROCESS = Impurity("depends on its own process")


def _table(rows: dict[Impurity, str]) -> dict[str, Impurity]:
    return {name: impurity for impurity, names in rows.items() for name in names.split()}


AUDIT_EVENTS = _table({
    OUTSIDE: "socket.connect socket.sendto socket.sendmsg socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr "
    "sqlite3.connect",
    PROGRAM: "subprocess.Popen os.system os.posix_spawn os.fork os.forkpty os.exec os.kill _thread.start_new_thread "
    "_thread.start_joinable_thread",
    NATIVE: "ctypes.dlopen ctypes.dlsym",
    WROTE: "os.mkdir os.remove os.rename os.rmdir os.link os.symlink os.truncate os.chmod os.chown os.utime",
    PROCESS: "mmap.__new__",
})  # fmt: skip

_FUNCTIONS = _table({
    CLOCK: "time.time time.time_ns time.monotonic time.monotonic_ns time.perf_counter time.perf_counter_ns "
    "time.clock_gettime time.clock_gettime_ns time.localtime time.gmtime time.strftime time.ctime time.asctime "
    "date.now date.utcnow date.today",
    CHANCE: "posix.urandom posix.getrandom Random.random Random.getrandbits Random.seed Random.setstate "
    "_uuid.generate_time_safe",
    LOOKUP: "posix.stat posix.lstat posix.access posix.readlink posix.statvfs posix._path_exists",
    PROCESS: "posix.getpid posix.getppid _signal.alarm _signal.setitimer _signal.set_wakeup_fd",
})  # fmt: skip
FUNCTION_NAMES = frozenset(name.partition(".")[2] for name in _FUNCTIONS)

# No hook sees a call to a function that Cython compiled, as in `pandas.Timestamp.now()`, so the names must tell.
_WORDS = _table({
    CLOCK: "now utcnow today",
    OUTSIDE: "connect",
    CONTEXT: "_AIRFLOW_PARSING_CONTEXT_DAG_ID _AIRFLOW_PARSING_CONTEXT_TASK_ID",
})  # fmt: skip

# Their compiled parts only compute.
_TRANSPARENT = {
    *("downwind", "pendulum", "_pendulum", "msgspec", "markupsafe", "yaml", "pydantic", "pydantic_core", "rpds"),
    *("wrapt", "lazy_object_proxy", "orjson", "simplejson", "ujson", "tomli", "regex", "charset_normalizer"),
}

BOOKKEEPING = (
    *(STANDARD_LIBRARY + name for name in ("logging/", "warnings.py", "linecache.py", "inspect.py", "zoneinfo/")),
    *(STANDARD_LIBRARY + name for name in ("importlib/metadata/", "traceback.py")),
    *(OUR_FOLDER + name for name in ("compat/generation.py", "compat/clues.py", "compat/finder.py", "settings/")),
    *(OUR_FOLDER + name for name in ("sdk/providers.py", "worker/agent/channel.py")),
)
"""Code whose own use of clocks and files is no part of what a DAG file means."""


def of_function(function: BuiltinFunctionType) -> Impurity | None:
    owner, holder = function.__module__, function.__self__
    if isinstance(holder, type) and issubclass(holder, date):
        owner = "date"
    elif isinstance(holder, random.Random):
        owner = "Random"
    return _FUNCTIONS.get(f"{owner}.{function.__name__}")


def of_code(code: CodeType) -> Impurity | None:
    """Judges the user's own code as it starts to run. The functions that it merely defines are other code."""
    words = (*code.co_names, *(constant for constant in code.co_consts if isinstance(constant, str)))
    return next((_WORDS[word] for word in words if word in _WORDS), None)


def is_transparent(package: str) -> bool:
    return package in _TRANSPARENT or package in sys.stdlib_module_names


@cache
def has_compiled_parts(package: str) -> bool:
    """Those could reach outside unseen. Some sit beside their package, as `_duckdb` does."""
    names = (package, f"_{package}")
    members = (module for name, module in list(sys.modules.items()) if name.partition(".")[0] in names)
    files = (getattr(module, "__dict__", {}).get("__file__") or "" for module in members)
    return any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files)
