"""Watches a DAG file execute, to learn what it depends on and whether a fork may stand in for executing it again.

An audit hook sees files, sockets and programs. A profile hook sees what raises no audit event: the clock, randomness
and `stat`. A wrapper around `__import__` sees which packages the file wants, and rests the profile hook meanwhile.
"""

from __future__ import annotations

import builtins
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Literal

from downwind.sdk import loading, policies
from downwind.sdk.stamps import Use, stamp
from downwind.worker.agent import residue, signs
from downwind.worker.agent.origins import is_third_party, is_users
from downwind.worker.agent.signs import FUNCTION_NAMES, Impurity
from downwind.worker.footprint import Footprint, Read

Actor = Literal["user", "importer", "loader"]
"""On whose behalf something is done: the user's code, the import system, or the SDK before and after the file."""

_IMPORTER = ("<frozen importlib", "<frozen zipimport")
_PATH_MODULES = ("genericpath", "posixpath", "pathlib", "pathlib._local", "pathlib._abc", "glob")
_TESTS = {"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"}
_UNWATCHABLE = ("/proc/", "/sys/", "/dev/")
_WRITING = os.O_WRONLY | os.O_RDWR
_SURROUNDINGS = ("os.putenv", "os.unsetenv", "os.chdir")
_AUDITED = frozenset({"open", "exec", "os.listdir", "os.scandir", *_SURROUNDINGS, *signs.AUDIT_EVENTS})


class Observer:
    def __init__(self, files: Iterable[Path], preloaded: frozenset[str]) -> None:
        """`files` are executed if they exist. `preloaded` names the modules that every process has."""
        self._preloaded = preloaded
        self._reads = {file: _read(file, "code") for file in map(str, files)}
        self._impurities: dict[Impurity, None] = {}
        self._libraries: dict[str, None] = {}
        self._reached: tuple[str, int] | None = None
        self._may_preload = True
        self._path = list(sys.path)
        self._numpy_state = residue.numpy_random_state()
        self._dull: set[str | None] = {None, __file__}
        """The files, and modules of compiled functions, whose calls tell nothing."""
        self._judged: set[CodeType] = set()
        self._ordinary_import = builtins.__import__
        self._is_watching = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        before = residue.baseline()
        sys.addaudithook(self._audit)  # It starts the profile hook when the first of the user's code is executed.
        builtins.__import__ = self._import
        self._is_watching = True
        try:
            yield
        finally:
            was_displaced = sys.getprofile() not in (None, self._profile)
            sys.setprofile(None)
            self._is_watching = False
            if builtins.__import__ == self._import:
                builtins.__import__ = self._ordinary_import
        if residue.numpy_random_state() != self._numpy_state:
            self.note(signs.CHANCE)
        if was_displaced:
            self.note(signs.NATIVE)
        if not self._impurities and (obstacle := residue.obstacle_to_forking(before)):
            self.note(Impurity(obstacle))

    def note(self, impurity: Impurity) -> None:
        self._impurities[impurity] = None

    def footprint(self) -> Footprint:
        reads = list(self._reads.values())
        if signs.WROTE in self._impurities:  # Or a file that writes what it reads would be parsed for ever.
            reads = [read if read.use == "code" else _read(read.path, read.use) for read in reads]
        return Footprint(
            tuple(read for read in reads if read.path.isprintable()),
            tuple(self._libraries),
            next((impurity.reason for impurity in self._impurities), None),
            any(impurity.is_volatile for impurity in self._impurities),
            self._reached,
        )

    def _profile(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "call":
            # Reading `f_code` is itself an audit event, which would treble the cost of the commonest case.
            if frame.f_globals.get("__file__", "") not in self._dull:
                self._on_call(frame)
        elif event == "c_call":
            if function.__name__ in FUNCTION_NAMES:
                self._on_function(frame, function)
            elif function.__module__ not in self._dull:
                self._judge_package(frame, function.__module__, function.__module__)

    def _on_call(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_filename in self._dull:
            if code.co_filename.startswith("<frozen "):
                self._dull.add(frame.f_globals.get("__file__"))
        elif code in self._judged:
            return
        elif is_users(code.co_filename):
            self._judged.add(code)
            if impurity := signs.of_code(code):
                self.note(impurity)
        elif frame.f_globals is vars(loading):
            if code is loading.get_parsing_context.__code__:
                self.note(signs.CONTEXT)
            elif code is loading.prepare.__code__ and not _has_policies() and _actor(frame) == "loader":
                sys.setprofile(None)  # The rest is the SDK's checks.
        else:
            self._judge_package(frame, frame.f_globals.get("__name__"), code.co_filename)

    def _judge_package(self, frame: FrameType, module: object, key: str) -> None:
        package = str(module).partition(".")[0]
        if signs.is_transparent(package):
            self._dull.add(key)
        elif _actor(frame) == "user":
            self._dull.add(key)
            self._may_preload = False  # The call may have patched or configured what is imported next.
            if signs.has_compiled_parts(package):
                self.note(signs.NATIVE)

    def _on_function(self, frame: FrameType, function: Any) -> None:
        impurity = signs.of_function(function)
        if impurity is signs.LOOKUP and frame.f_globals.get("__name__") in _PATH_MODULES:
            self._on_lookup(frame)
        elif impurity and _actor(frame) == "user":
            self.note(impurity)

    def _on_lookup(self, frame: FrameType) -> None:
        """The hook is not shown the arguments of `stat`, but those of `os.path.exists` and its like are in reach."""
        callers = [each.f_code.co_name for each in (frame, frame.f_back or frame)]
        if any(name.endswith(("realpath", "resolve")) for name in callers):
            return  # `Path(__file__).resolve()` reads nothing but the way to a file that is watched already.
        path = next((frame.f_locals.get(name) for name in frame.f_code.co_varnames[:1]), None)
        self._on_read(frame, path, "presence" if _TESTS.intersection(callers) else "data")

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._is_watching or event not in _AUDITED:
            return
        frame = sys._getframe(1)
        if event == "exec":
            if is_users(getattr(args[0], "co_filename", "<")):
                sys.setprofile(self._profile)
        elif event in ("os.listdir", "os.scandir"):
            self._on_read(frame, args[0] or ".", "data")
        elif event == "open" and not args[2] & _WRITING:
            self._on_read(frame, args[0], "data")
        elif _actor(frame) != "user":
            return
        elif event in _SURROUNDINGS:
            self._may_preload = False
        else:
            self.note(impurity := signs.AUDIT_EVENTS.get(event, signs.WROTE))
            if impurity is signs.OUTSIDE and self._reached is None:
                places = ((each.f_code.co_filename, line) for each, line in traceback.walk_stack(frame))
                self._reached = next(place for place in places if is_users(place[0]))

    def _on_read(self, frame: FrameType, target: object, use: Use) -> None:
        actor = _actor(frame)
        if actor is None or not isinstance(target, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(target))
        if actor == "importer":
            if not path.endswith((".py", ".pyc", ".zip")):
                return
            with suppress(ValueError):
                path = source_from_cache(path)
            use = "code"
        known = self._reads.get(path)
        if not is_users(path) or "/zoneinfo/" in path or (known and known.use == "code"):
            return
        can_be_watched = not path.startswith(_UNWATCHABLE) or path.startswith("/dev/shm/")
        if can_be_watched and (known is None or use not in (known.use, "presence")):
            self._reads[path] = _read(path, use)
        if actor == "user":
            self.note(signs.DATA if can_be_watched else signs.LOOKUP)

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        profile = sys.getprofile()
        if not self._is_watching:
            return self._ordinary_import(name, globals, locals, fromlist, level)
        caller = sys._getframe(1).f_code
        if by_user := is_users(caller.co_filename):
            self._may_preload &= sys.path == self._path and "modules" not in caller.co_names
        may_preload = by_user and self._may_preload and not level
        sys.setprofile(None)
        try:
            module = self._ordinary_import(name, globals, locals, fromlist, level)
            if may_preload:
                self._note_libraries(name, *(f"{name}.{member}" for member in fromlist or ()))
            return module
        finally:
            if self._numpy_state is None:
                self._numpy_state = residue.numpy_random_state()
            sys.setprofile(profile)

    def _note_libraries(self, *names: str) -> None:
        for name in names:
            if name not in self._preloaded and is_third_party(name):
                self._libraries[name] = None


def _read(path: str, use: Use) -> Read:
    return Read(path, use, stamp(path, use))


def _has_policies() -> bool:
    return policies.LOCAL_SETTINGS in sys.modules or bool(policies.entry_points())


def _actor(frame: FrameType | None) -> Actor | None:
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(_IMPORTER):
            return "importer"
        if file.startswith(signs.BOOKKEEPING) or file == __file__:
            return None
        if is_users(file):
            return "user"
        frame = frame.f_back
    return "loader"
