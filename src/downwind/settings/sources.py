"""Where a setting's text comes from: the environment, `downwind.cfg`, then `airflow.cfg`."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from downwind.core.errors import Unusable

OWN_SECTION = "downwind"

# Airflow writes its whole default configuration, so these options give away which release did.
_WRITTEN_BY: dict[Literal[2, 3], tuple[tuple[str, str], ...]] = {
    3: (("dag_processor", "refresh_interval"), ("api_auth", "jwt_secret"), ("api", "port")),
    2: (("scheduler", "dag_dir_list_interval"), ("webserver", "web_server_port"), ("api", "auth_backends")),
}


class SettingError(Unusable):
    """A setting cannot be used. The message names it and says what would do."""


class Found(NamedTuple):
    text: str
    origin: str
    """The environment variable or file that holds it."""
    in_airflow_cfg: bool = False


def chosen_home(environ: Mapping[str, str] = os.environ) -> str | None:
    return environ.get("DOWNWIND_HOME") or environ.get("AIRFLOW_HOME") or None


def variable_name(section: str, key: str) -> str:
    if section == OWN_SECTION:
        return f"DOWNWIND_{key.upper()}"
    return f"AIRFLOW__{section.replace('.', '_').upper()}__{key.upper()}"


class Sources:
    def __init__(self, home: Path, environ: Mapping[str, str]) -> None:
        self.environ = environ
        self.own_path = home / "downwind.cfg"
        self.airflow_path = Path(environ.get("AIRFLOW_CONFIG") or home / "airflow.cfg").expanduser()

    @cached_property
    def own_file(self) -> configparser.ConfigParser:
        return _read(self.own_path)

    @cached_property
    def airflow_file(self) -> configparser.ConfigParser:
        return _read(self.airflow_path)

    @cached_property
    def airflow_file_generation(self) -> Literal[2, 3] | None:
        """The Airflow that plainly wrote `airflow.cfg`, if one did."""
        for generation, marks in _WRITTEN_BY.items():
            if any(self.airflow_file.has_option(*mark) for mark in marks):
                return generation
        return None

    def names(self) -> set[tuple[str, str]]:
        """Every section and key that a file or an `AIRFLOW__` variable sets."""
        files = (self.own_file, self.airflow_file)
        names = {(section, key) for file in files for section in file.sections() for key in file.options(section)}
        variables = (variable.lower().split("__", 2) for variable in self.environ)
        return names | {(parts[1], parts[2]) for parts in variables if parts[0] == "airflow" and len(parts) == 3}

    def find(self, section: str, key: str, *, airflow_cfg: bool = True, command: bool = False) -> Found | None:
        """With `command`, a `_CMD` form counts too: the value is what that command prints."""
        name = variable_name(section, key)
        if name in self.environ:
            return Found(self.environ[name], name)
        if command and f"{name}_CMD" in self.environ:
            return Found(_output(self.environ[f"{name}_CMD"], f"{name}_CMD"), f"{name}_CMD")
        files = [(self.own_file, self.own_path)]
        if airflow_cfg and section != OWN_SECTION:
            files.append((self.airflow_file, self.airflow_path))
        for file, path in files:
            where = (f"[{section}] {key} in {path}", path is self.airflow_path)
            if file.has_option(section, key):
                return Found(os.path.expandvars(file.get(section, key).replace("%%", "%")), *where)
            if command and file.has_option(section, f"{key}_cmd"):
                return Found(_output(file.get(section, f"{key}_cmd"), where[0]), *where)
        return None

    def record(self, key: str, value: str, comment: str) -> None:
        """Set one of our own settings in `downwind.cfg`, keeping the rest of the file as it was typed."""
        header = f"[{OWN_SECTION}]"
        lines = self.own_path.read_text("utf-8-sig").splitlines() if self.own_path.exists() else []
        if not any(line.strip().startswith(header) for line in lines):
            lines += [""] * bool(lines) + [header]
        after = 1 + next(number for number, line in enumerate(lines) if line.strip().startswith(header))
        end = next((number for number in range(after, len(lines)) if lines[number].startswith("[")), len(lines))
        # It may be there with a blank value, and a key that came twice would make the whole file unreadable.
        rest = [line for line in lines[after:end] if not re.match(rf"\s*{key}\s*[=:]", line, re.IGNORECASE)]
        lines[after:end] = [f"# {comment}", f"{key} = {value}", *rest]
        file = self.own_path.resolve()  # A link may lead to another disk, to which no draft could be renamed.
        draft = file.with_name(f".{file.name}.{os.urandom(8).hex()}")  # A command and a worker may both be writing.
        draft.touch(file.stat().st_mode if file.exists() else 0o666)
        try:
            draft.write_text("\n".join(lines) + "\n", "utf-8")
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        self.__dict__.pop("own_file", None)


def _read(path: Path) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(path, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SettingError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except configparser.MissingSectionHeaderError as error:
        raise SettingError(f"Line {error.lineno} of {path} needs a [section] line above it.") from None
    except configparser.ParsingError as error:  # Its message quotes the line, which may hold a secret.
        raise SettingError(f"Line {error.errors[0][0]} of {path} is not of the form `key = value`.") from None
    except configparser.Error as error:
        raise SettingError(f"{path} cannot be read: {error.message}") from None
    return parser


def _output(command: str, origin: str) -> str:
    import shlex
    import subprocess

    try:
        return subprocess.run(shlex.split(command), capture_output=True, text=True, check=True).stdout.strip()
    except subprocess.CalledProcessError as error:
        raise SettingError(f"The command in {origin} exited with {error.returncode}: {error.stderr.strip()}") from None
    except (OSError, ValueError) as error:
        raise SettingError(f"The command in {origin} could not be run: {error}") from None
