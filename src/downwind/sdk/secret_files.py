"""The secrets backend that reads JSON, YAML or `.env` files."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from downwind.sdk.connection import Connection
from downwind.sdk.exceptions import AirflowFileParseException, AirflowUnsupportedFileTypeException
from downwind.sdk.log import LoggingMixin
from downwind.sdk.secrets import BaseSecretsBackend


def _parse_env(text: str, path: Path) -> dict[str, str]:
    entries: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        key, equals, value = line.lstrip().removeprefix("export ").partition("=")
        if not (equals and key.strip()):
            raise AirflowFileParseException(f"Line {number} of {path} is not of the form NAME=value.")
        if key.strip() in entries:
            raise AirflowFileParseException(f"Line {number} of {path} sets {key.strip()!r} a second time.")
        entries[key.strip()] = value.lstrip() if key.endswith(" ") else value
    return entries


def fits_env(name: str, value: str) -> bool:
    """Whether a line of NAME=value is read back as it was written."""
    try:
        return "\r" not in name + value and _parse_env(f"{name}={value}", Path()) == {name: value}
    except AirflowFileParseException:
        return False


def _parse_yaml(text: str, path: Path) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:  # Its own message quotes the line, secret and all.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise AirflowFileParseException(f"Line {line} of {path} is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError):  # A control character, or what looks like a date and is none.
        raise AirflowFileParseException(f"{path} is not valid YAML. Put values that are text in quotes.") from None


def _parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise AirflowFileParseException(f"Line {error.lineno} of {path} is not valid JSON: {error.msg}.") from None


_PARSERS = {"env": _parse_env, "json": _parse_json, "yaml": _parse_yaml, "yml": _parse_yaml}


def load_variables(file_path: str, *, default_format: str = "") -> dict[str, Any]:
    path = Path(file_path).expanduser()
    parse = _PARSERS.get(path.name.rpartition(".")[2].lower()) or _PARSERS.get(default_format)
    if parse is None:
        raise AirflowUnsupportedFileTypeException(f"The name of {path} must end in .json, .yaml, .yml or .env.")
    try:
        entries = parse(path.read_text("utf-8-sig"), path) or {}
    except UnicodeDecodeError:
        raise AirflowFileParseException(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise AirflowFileParseException(f"{path} is nested too deeply. Flatten its values.") from None
    if not isinstance(entries, dict):
        raise AirflowFileParseException(f"{path} must map names to values.")
    return entries


def load_connections_dict(file_path: str) -> dict[str, Connection]:
    return {conn_id: connection_from(conn_id, entry) for conn_id, entry in load_variables(file_path).items()}


def connection_from(conn_id: str, entry: Any) -> Connection:
    if isinstance(entry, list) and len(entry) == 1:
        entry = entry[0]
    if isinstance(entry, dict):
        entry = json.dumps({"extra" if name == "extra_dejson" else name: value for name, value in entry.items()})
    if not isinstance(entry, str):
        raise AirflowFileParseException(f"The Connection {conn_id!r} must be one URI, or one object of fields.")
    entry = entry.strip()
    if not entry.endswith("}"):  # A URI has no spaces, so this is a comment after it.
        entry = re.sub(r"\s+#.*", "", entry)
    is_quoted = entry[:1] in ("'", '"') and entry.endswith(entry[0])  # As a shell would need it.
    return BaseSecretsBackend().deserialize_connection(conn_id, entry[1:-1] if is_quoted else entry)


class LocalFilesystemBackend(BaseSecretsBackend, LoggingMixin):
    """The files are read at each look-up, so an edit needs no restart."""

    def __init__(
        self,
        variables_file_path: str | None = None,
        connections_file_path: str | None = None,
        configs_file_path: str | None = None,
    ) -> None:
        self.variables_file = variables_file_path
        self.connections_file = connections_file_path
        self.configs_file = configs_file_path

    def get_connection(self, conn_id: str, team_name: str | None = None) -> Connection | None:
        entry = load_variables(self.connections_file).get(conn_id) if self.connections_file else None
        return None if entry is None else connection_from(conn_id, entry)

    def get_variable(self, key: str, team_name: str | None = None) -> Any:
        return load_variables(self.variables_file).get(key) if self.variables_file else None

    def get_config(self, key: str) -> Any:
        return load_variables(self.configs_file).get(key) if self.configs_file else None
