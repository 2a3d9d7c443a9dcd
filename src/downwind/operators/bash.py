"""Running shell commands."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any

from downwind.operators.processes import SubprocessHook, SubprocessResult, exit_codes, working_directory
from downwind.sdk.context import context_to_airflow_vars
from downwind.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from downwind.sdk.operator import BaseOperator
from downwind.sdk.sensor import BaseSensorOperator

if TYPE_CHECKING:
    from downwind.sdk.context import Context

# Linux takes no argument over 128 KiB, and a character may need four bytes.
_LONGEST_INLINE = 32_000


class BashOperator(BaseOperator):
    """Runs a command, or a templated `.sh` or `.bash` file, and returns the last line that it prints.

    It runs in `cwd`, or else in an empty temporary folder. `env` replaces the environment, or with `append_env` adds
    to it. An exit code in `skip_on_exit_code` skips the task, and any other but 0 fails it.
    """

    template_fields: Sequence[str] = ("bash_command", "env", "cwd")
    template_fields_renderers = {"bash_command": "bash", "env": "json"}  # noqa: RUF012
    template_ext: Sequence[str] = (".sh", ".bash")
    ui_color = "#f0ede4"

    def __init__(
        self,
        *,
        bash_command: str,
        env: dict[str, str] | None = None,
        append_env: bool = False,
        output_encoding: str = "utf-8",
        skip_on_exit_code: int | Container[int] | None = 99,
        skip_exit_code: int | None = None,
        cwd: str | None = None,
        output_processor: Callable[[str], Any] = str,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if skip_exit_code is not None:
            self.generation_evidence(2, "skip_exit_code=")
            skip_on_exit_code = skip_exit_code
        self.bash_command = bash_command
        self.env = env
        self.append_env = append_env
        self.output_encoding = output_encoding
        self.skip_on_exit_code = exit_codes(skip_on_exit_code)
        self.cwd = cwd
        self.output_processor = output_processor
        self._from_file = isinstance(bash_command, str) and bash_command.endswith(tuple(self.template_ext))

    @cached_property
    def subprocess_hook(self) -> SubprocessHook:
        return SubprocessHook()

    def get_env(self, context: Context) -> dict[str, str]:
        inherited = os.environ if self.env is None or self.append_env else {}
        return {**inherited, **_checked(self.env or {}), **context_to_airflow_vars(context, in_env_var_format=True)}

    def execute(self, context: Context) -> Any:
        if self.cwd is not None and not os.path.isdir(self.cwd):
            raise AirflowException(f"The cwd {self.cwd} is not a folder. Create it, or leave cwd unset.")
        code, output = _run(
            self.subprocess_hook,
            self.bash_command,
            env=self.get_env(context),
            encoding=self.output_encoding,
            cwd=self.cwd,
            as_file=self._from_file and self.dag.generation == 2,
        )
        if code in self.skip_on_exit_code:
            raise AirflowSkipException(f"Bash command returned exit code {code}. Skipping.")
        if code:
            raise AirflowException(f"Bash command failed. The command returned a non-zero exit code {code}.")
        return self.output_processor(output)

    def on_kill(self) -> None:
        self.subprocess_hook.send_sigterm()


class BashSensor(BaseSensorOperator):
    """Waits for a command to exit with 0. With `retry_exit_code`, any code but that one fails the task at once."""

    template_fields: Sequence[str] = ("bash_command", "env")

    def __init__(
        self,
        *,
        bash_command: str,
        env: dict[str, str] | None = None,
        output_encoding: str = "utf-8",
        retry_exit_code: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.env = env
        self.output_encoding = output_encoding
        self.retry_exit_code = retry_exit_code

    def poke(self, context: Context) -> bool:
        env = self.env and _checked(self.env)
        code, _ = _run(SubprocessHook(), self.bash_command, env=env, encoding=self.output_encoding)
        if code and self.retry_exit_code not in (None, code):
            raise AirflowFailException(f"The command exited with {code}. Only {self.retry_exit_code} means not yet.")
        return code == 0


def _checked(env: Mapping[str, Any]) -> Mapping[str, str]:
    for name, value in env.items():
        if not isinstance(value, str | bytes | os.PathLike):
            raise TypeError(f"env[{name!r}] is of type {type(value).__name__}. The environment holds only strings.")
    return env


def _run(
    hook: SubprocessHook,
    command: str,
    *,
    env: Mapping[str, str] | None,
    encoding: str,
    cwd: str | None = None,
    as_file: bool = False,
) -> SubprocessResult:
    if not isinstance(command, str):
        raise TypeError(f"bash_command is of type {type(command).__name__}. Give the command as one string.")
    bash = shutil.which("bash") or "bash"
    if not as_file and len(command) <= _LONGEST_INLINE:
        return hook.run_command(command=[bash, "-c", command], env=env, output_encoding=encoding, cwd=cwd)
    with working_directory(cwd) as folder:
        beside = folder if os.access(folder, os.W_OK) else None
        with NamedTemporaryFile("w", encoding="utf-8", dir=beside, suffix=".sh") as script:
            script.write(command)
            script.flush()
            return hook.run_command(command=[bash, script.name], env=env, output_encoding=encoding, cwd=folder)
