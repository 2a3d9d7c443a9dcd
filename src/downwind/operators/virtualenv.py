"""Calling a function in another Python: one that exists, or a virtual environment made for it."""

from __future__ import annotations

import fcntl
import importlib
import inspect
import json
import os
import shutil
import textwrap
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from downwind.operators.processes import SubprocessHook, exit_codes
from downwind.operators.python import PythonOperator
from downwind.sdk.branching import BaseBranchOperator, Choice
from downwind.sdk.config import settings
from downwind.sdk.exceptions import AirflowException, AirflowSkipException

if TYPE_CHECKING:
    from downwind.sdk.context import Context

# Keys of the context that mean nothing outside the task's own process.
_LIVE_KEYS = {
    "ti",
    "task_instance",
    "var",
    "conn",
    "conf",
    "inlet_events",
    "outlet_events",
    "task_state_store",
    "asset_state_store",
}

# Objects that reach into the whole DAG. The function gets these attributes of them.
_SUMMARIES = {
    "dag": ("dag_id", "description", "fileloc", "start_date", "end_date", "catchup", "tags", "owner"),
    "task": ("task_id", "dag_id", "owner", "email", "retries", "retry_delay", "queue", "pool"),
    "dag_run": (
        *("dag_id", "run_id", "conf", "logical_date", "execution_date", "run_after", "start_date"),
        *("data_interval_start", "data_interval_end"),
    ),
}


class _Library:
    """A serializer's module, imported when it is first used."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return getattr(importlib.import_module(self.__name__), attribute)


_SERIALIZERS = {name: _Library(name) for name in ("pickle", "dill", "cloudpickle")}


def is_venv_installed() -> bool:
    return True


class _BasePythonVirtualenvOperator(PythonOperator):
    """Only the function's own source travels, so it must do its imports inside its body.

    `expect_airflow` changes nothing: the function gets each key of the context that the other Python can load.
    """

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        serializer: str | None = None,
        use_dill: bool = False,
        string_args: Iterable[str] | None = None,
        expect_airflow: bool = True,
        skip_on_exit_code: int | Container[int] | None = None,
        env_vars: dict[str, str] | None = None,
        inherit_env: bool = True,
        **kwargs: Any,
    ) -> None:
        if not inspect.isfunction(python_callable) or python_callable.__name__ == "<lambda>":
            raise ValueError(f"{type(self).__name__} needs a function that is written with `def`.")
        if inspect.isgeneratorfunction(python_callable):
            raise ValueError(f"The function of a {type(self).__name__} cannot yield. Have it return a value.")
        if use_dill and serializer:
            raise AirflowException("Give serializer or use_dill, not both.")
        super().__init__(python_callable=python_callable, **kwargs)
        if use_dill:
            self.generation_evidence(2, "use_dill=")
        self.serializer = serializer or ("dill" if use_dill else "pickle")
        if self.serializer not in _SERIALIZERS:
            raise AirflowException(f"There is no serializer {serializer!r}. Use one of {', '.join(_SERIALIZERS)}.")
        self.string_args = string_args or []
        self.expect_airflow = expect_airflow
        self.skip_on_exit_code = exit_codes(skip_on_exit_code)
        self.env_vars = env_vars
        self.inherit_env = inherit_env

    @property
    def pickling_library(self) -> Any:
        return _SERIALIZERS[self.serializer]

    def get_python_source(self) -> str:
        return textwrap.dedent(inspect.getsource(self.python_callable))

    def execute(self, context: Context) -> Any:
        self._given_keys = {*self.op_kwargs, "templates_dict"}
        return super().execute(context)

    def _execute_python_callable_in_subprocess(self, python_path: Path) -> Any:
        from downwind.operators import guest, relay

        with TemporaryDirectory(prefix="downwind-call-") as name, relay.lend_channel() as descriptor:
            folder = Path(name)
            (folder / guest.SETUP).write_text(json.dumps(self._setup(descriptor)))
            (folder / guest.ARGUMENTS).write_bytes(self._arguments())
            command = [str(python_path), shutil.copy(guest.__file__, str(folder / "downwind_task.py"))]
            code, _ = SubprocessHook().run_command(command, self._environment(), cwd=os.getcwd(), pass_fds=[descriptor])
            if code in self.skip_on_exit_code:
                raise AirflowSkipException(f"Process exited with code {code}. Skipping.")
            error, result = folder / guest.ERROR, folder / guest.RESULT
            if code:
                cause = error.read_text("utf-8") if error.exists() else ""
                raise AirflowException(f"Process returned non-zero exit status {code}. {cause}".strip())
            try:
                return guest.loads(result.read_bytes(), self.serializer) if result.exists() else None
            except (ImportError, AttributeError) as fault:
                raise AirflowException(
                    f"The function's result cannot be read outside its environment: {fault}. Return plain values."
                ) from fault

    def _setup(self, descriptor: int) -> dict[str, Any]:
        function = self.python_callable
        in_dag_file = inspect.getfile(function) == self.dag.fileloc and function.__module__ != "__main__"
        return {
            "name": function.__name__,
            "source": self.get_python_source(),
            "module": function.__module__ if in_dag_file else None,
            "string_args": [str(text) for text in self.string_args],
            "serializer": self.serializer,
            "channel": descriptor,
        }

    def _arguments(self) -> bytes:
        """What the author gave must arrive. What the context offers arrives if it can."""
        from downwind.operators.guest import dumps

        given, offered = {}, {}
        for key, value in self.op_kwargs.items():
            if key in self._given_keys:
                given[key] = _fetched(value)
            elif key not in _LIVE_KEYS:
                with suppress(Exception):
                    offered[key] = dumps(_summary(key, value), self.serializer)
        try:
            return dumps(([_fetched(value) for value in self.op_args], given, offered), self.serializer)
        except Exception as error:
            raise AirflowException(
                f"The arguments of {self.task_id!r} cannot be sent to another Python with {self.serializer}: {error}"
            ) from error

    def _environment(self) -> dict[str, str]:
        env = {**(os.environ if self.inherit_env else {}), **(self.env_vars or {})}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(settings().code_folder)]))
        return {"PYTHONUNBUFFERED": "1", **env}


class PythonVirtualenvOperator(_BasePythonVirtualenvOperator):
    """Calls a function in a new virtual environment. With `venv_cache_path`, equal environments are made once."""

    template_fields: Sequence[str] = (
        *PythonOperator.template_fields,
        *("requirements", "index_urls", "index_urls_from_connection_ids", "venv_cache_path"),
    )
    template_ext: Sequence[str] = (".txt",)

    def __init__(
        self,
        *,
        requirements: Iterable[str] | str | None = None,
        python_version: str | None = None,
        system_site_packages: bool = True,
        pip_install_options: list[str] | None = None,
        index_urls: Collection[str] | str | None = None,
        index_urls_from_connection_ids: Collection[str] | str | None = None,
        venv_cache_path: str | os.PathLike[str] | None = None,
        **kwargs: Any,
    ) -> None:
        if python_version is not None and not isinstance(python_version, str):
            raise AirflowException(f'Write python_version as a string, such as "3.10", and not as {python_version!r}.')
        super().__init__(**kwargs)
        self.requirements = _listed(requirements) or []
        self.python_version = python_version
        self.system_site_packages = system_site_packages
        self.pip_install_options = pip_install_options
        self.index_urls = _listed(index_urls)
        self.index_urls_from_connection_ids = _listed(index_urls_from_connection_ids)
        self.venv_cache_path = venv_cache_path

    def execute_callable(self) -> Any:
        if self.venv_cache_path:
            return self._execute_python_callable_in_subprocess(self._cached(Path(self.venv_cache_path).absolute()))
        with TemporaryDirectory(prefix="downwind-venv-") as folder:
            return self._execute_python_callable_in_subprocess(self._build(Path(folder)))

    def _requirements_list(self) -> list[str]:
        needs_serializer = self.serializer != "pickle" and not self.system_site_packages
        wanted = {*map(str, _listed(self.requirements) or ()), *[self.serializer] * needs_serializer}
        return sorted(filter(str.strip, wanted))

    def _build(self, folder: Path) -> Path:
        from downwind.operators.environments import PackageIndexHook, prepare_virtualenv

        listing = None
        if requirements := self._requirements_list():
            listing = folder / "requirements.txt"
            listing.write_text("\n".join(requirements), "utf-8")
        indexes = self.index_urls
        for conn_id in self.index_urls_from_connection_ids or ():
            indexes = [*(indexes or ()), PackageIndexHook(conn_id).get_connection_url()]
        python = prepare_virtualenv(
            venv_directory=str(folder),
            python_bin=f"python{self.python_version or ''}",
            system_site_packages=self.system_site_packages,
            requirements_file_path=str(listing) if listing else None,
            pip_install_options=self.pip_install_options,
            index_urls=indexes,
        )
        return Path(python)

    def _cached(self, cache: Path) -> Path:
        folder = cache / f"venv-{self._fingerprint()}"
        complete = folder / "complete"
        cache.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if complete.exists():
                self.log.info("Reusing the virtual environment in %s", folder)
            else:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                self._build(folder)
                complete.touch()
        return folder / "bin" / "python"

    def _fingerprint(self) -> str:
        import hashlib
        import sys

        from downwind.sdk.variable import Variable

        recipe = [
            *(self._requirements_list(), self.pip_install_options, self.system_site_packages),
            *(self.index_urls, self.index_urls_from_connection_ids, self.python_version, sys.executable, sys.version),
            Variable.get("python_virtualenv_operator_cache_key", ""),
        ]
        return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:16]


class ExternalPythonOperator(_BasePythonVirtualenvOperator):
    """Calls a function with the interpreter at the absolute path `python`."""

    template_fields: Sequence[str] = (*PythonOperator.template_fields, "python")

    def __init__(self, *, python: str, expect_pendulum: bool = False, **kwargs: Any) -> None:
        if not python:
            raise ValueError("`python` must be the path of an interpreter.")
        super().__init__(**kwargs)
        self.python = python
        self.expect_pendulum = expect_pendulum

    def execute_callable(self) -> Any:
        python = Path(self.python)
        if not (python.is_absolute() and python.is_file()):
            raise ValueError(f"`python` is {python}, which is not the absolute path of an interpreter on this machine.")
        return self._execute_python_callable_in_subprocess(python)


class BranchPythonVirtualenvOperator(BaseBranchOperator, PythonVirtualenvOperator):
    def choose_branch(self, context: Context) -> Choice:
        choice: Choice = PythonVirtualenvOperator.execute(self, context)
        return choice


class BranchExternalPythonOperator(BaseBranchOperator, ExternalPythonOperator):
    def choose_branch(self, context: Context) -> Choice:
        choice: Choice = ExternalPythonOperator.execute(self, context)
        return choice


def _listed(value: Iterable[str] | str | None) -> list[str] | None:
    if value is None:
        return None
    return [value] if isinstance(value, str) else list(value)


def _fetched(value: Any) -> Any:
    from downwind.sdk.xcom import LazyXComSequence

    return list(value) if isinstance(value, LazyXComSequence) else value


def _summary(key: str, value: Any) -> Any:
    if key in _SUMMARIES:
        return SimpleNamespace(**{name: getattr(value, name) for name in _SUMMARIES[key] if hasattr(value, name)})
    return dict(value) if key == "params" and isinstance(value, Mapping) else value
