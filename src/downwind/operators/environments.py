"""Building virtual environments, with uv or with venv and pip."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from downwind.operators.processes import SubprocessHook
from downwind.sdk.config import settings
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.hook import BaseHook
from downwind.sdk.masking import mask_secret


class PackageIndexHook(BaseHook):
    """A package index: its address is the connection's host, with the login and password put in."""

    conn_name_attr = "pi_conn_id"
    default_conn_name = "package_index_default"
    conn_type = "package_index"
    hook_name = "Package Index (Python)"

    def __init__(self, pi_conn_id: str = default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pi_conn_id = pi_conn_id

    def get_conn(self) -> str:
        return self.get_connection_url()

    def get_connection_url(self) -> str:
        connection = self.get_connection(self.pi_conn_id)
        if not connection.host:
            raise ValueError(f"Connection {self.pi_conn_id!r} needs the index's address as its host.")
        url = urlsplit(connection.host)
        if not connection.login:
            return url.geturl()
        user = quote(connection.login, safe="")
        if connection.password:
            password = quote(connection.password, safe="")
            mask_secret(password)
            user += f":{password}"
        return url._replace(netloc=f"{user}@{url.netloc.rpartition('@')[2]}").geturl()

    def test_connection(self) -> tuple[bool, str]:
        import requests

        try:
            with requests.get(self.get_connection_url(), stream=True, timeout=30) as response:
                return response.ok, f"The index answered {response.status_code} {response.reason}."
        except (requests.RequestException, ValueError) as error:
            return False, str(error)


def prepare_virtualenv(
    venv_directory: str,
    python_bin: str,
    system_site_packages: bool,
    requirements: Sequence[str] | None = None,
    requirements_file_path: str | None = None,
    pip_install_options: Sequence[str] | None = None,
    index_urls: Sequence[str] | None = None,
) -> str:
    """Make an environment and return its interpreter. An empty list of `index_urls` means no index at all."""
    if requirements is not None and requirements_file_path is not None:
        raise ValueError("Give requirements or requirements_file_path, not both.")
    wanted = ["-r", requirements_file_path] if requirements_file_path else list(requirements or ())
    interpreter = sys.executable if python_bin in ("python", "python3") else python_bin
    python = os.path.join(venv_directory, "bin", "python")
    options = ["--system-site-packages"] * system_site_packages
    if uv := _uv():
        _execute_in_subprocess([uv, "venv", "--allow-existing", "--python", interpreter, *options, venv_directory])
        install = [uv, "pip", "install", "--python", python]
    else:
        _execute_in_subprocess([interpreter, "-m", "venv", *options, *["--without-pip"] * (not wanted), venv_directory])
        install = [python, "-m", "pip", "install", "--disable-pip-version-check"]
    if system_site_packages:
        _share_our_packages(Path(venv_directory))
    if wanted:
        no_index = ["--no-index"] * (index_urls is not None and not index_urls)
        command = [*install, *no_index, *(pip_install_options or ()), *wanted]
        _execute_in_subprocess(command, env={**os.environ, **_index_variables(index_urls)})
    return python


def _uv() -> str | None:
    method = settings().venv_install_method
    uv = None if method == "pip" else shutil.which("uv")
    if method == "uv" and not uv:
        raise AirflowException("[standard] venv_install_method is uv, but uv is not on PATH. Install it, or use pip.")
    return uv


def _share_our_packages(environment: Path) -> None:
    """To venv, the "system" is the base interpreter. To a DAG's author, it is the environment that Downwind runs in."""
    packages = environment / "lib" / f"python{sys.version_info.major}.{sys.version_info.minor}" / "site-packages"
    if packages.is_dir():
        lines = (f"import site; site.addsitedir({folder!a})\n" for folder in site.getsitepackages())
        (packages / "~worker.pth").write_text("".join(lines))


def _index_variables(urls: Sequence[str] | None) -> dict[str, str]:
    """Addresses may hold passwords, which an argument would show to every user of the machine."""
    if not urls:
        return {}
    first, others = urls[0], " ".join(urls[1:])
    variables = {"PIP_INDEX_URL": first, "UV_DEFAULT_INDEX": first}
    return variables | ({"PIP_EXTRA_INDEX_URL": others, "UV_INDEX": others} if others else {})


def _execute_in_subprocess(cmd: Sequence[str], cwd: str | None = None, env: Mapping[str, str] | None = None) -> None:
    if code := SubprocessHook().run_command(cmd, env=env, cwd=cwd or os.getcwd()).exit_code:
        raise subprocess.CalledProcessError(code, cmd)


_SCRIPT = """\
from __future__ import annotations
import sys
import {serializer}

{source}

def _call(arguments_path, result_path, strings_path=None, error_path=None, *_):
    call = {{"args": (), "kwargs": {{}}}}
    if {has_arguments}:
        with open(arguments_path, "rb") as file:
            call = {serializer}.load(file)
    if {has_strings}:
        with open(strings_path) as file:
            globals()["virtualenv_string_args"] = [line.strip() for line in file]
    try:
        result = {name}(*call["args"], **call["kwargs"])
    except Exception as error:
        if error_path:
            with open(error_path, "w") as file:
                file.write(str(error))
        raise
    with open(result_path, "wb") as file:
        if result is not None:
            {serializer}.dump(result, file)

_call(*sys.argv[1:])
"""


def write_python_script(
    jinja_context: Mapping[str, Any], filename: str, render_template_as_native_obj: bool = False
) -> None:
    """Write the script with which providers, such as Docker's, call a function in a Python of their own."""
    script = _SCRIPT.format(
        serializer=jinja_context["pickling_library"],
        source=textwrap.dedent(jinja_context["python_callable_source"]),
        name=jinja_context["python_callable"],
        has_arguments=bool(jinja_context.get("op_args") or jinja_context.get("op_kwargs")),
        has_strings=bool(jinja_context.get("string_args_global", True)),
    )
    Path(filename).write_text(script, "utf-8")
