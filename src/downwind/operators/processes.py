"""Running a program with its output in the task's log."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from downwind.sdk.hook import BaseHook


class SubprocessResult(NamedTuple):
    exit_code: int
    output: str
    """The last line."""


@contextmanager
def working_directory(cwd: str | None = None) -> Iterator[str]:
    """`cwd`, or else a new folder that is removed afterwards."""
    if cwd is not None:
        yield cwd
        return
    with TemporaryDirectory(prefix="downwind-", ignore_cleanup_errors=True) as folder:
        yield folder


def exit_codes(codes: int | Container[int] | None) -> Container[int]:
    if codes is None:
        return []
    return codes if isinstance(codes, Container) else [codes]


class SubprocessHook(BaseHook):
    """Runs one program at a time, in a process group of its own."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sub_process: subprocess.Popen[bytes] | None = None

    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
        pass_fds: Sequence[int] = (),
    ) -> SubprocessResult:
        self.log.info("Running command: %s", command)
        line = ""
        with working_directory(cwd) as folder:
            self.sub_process = process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=env,
                pass_fds=pass_fds,
                start_new_session=True,
            )
            assert process.stdout
            try:
                with process.stdout:
                    for raw in process.stdout:
                        line = raw.decode(output_encoding, "backslashreplace").rstrip()
                        self.log.info("%s", line)
                process.wait()
            except BaseException:
                self.send_sigterm()
                raise
        self.log.info("Command exited with return code %s", process.returncode)
        return SubprocessResult(process.returncode, line)

    def send_sigterm(self) -> None:
        if self.sub_process and self.sub_process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.sub_process.pid, signal.SIGTERM)
