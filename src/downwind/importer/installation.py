"""Finding an Airflow's database and Fernet keys, from what the user named and from that Airflow's own settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from downwind.core.errors import Invalid
from downwind.settings.kinds import words
from downwind.settings.sources import Sources

_HOW = "Name Airflow's home folder, its airflow.db, or its sql_alchemy_conn."


@dataclass(frozen=True)
class Installation:
    url: str
    schema: str | None
    fernet_keys: tuple[str, ...]
    patience: timedelta
    """How old a heartbeat may be before its process counts as dead."""


def locate(named: str | None, fernet_keys: Sequence[str], environ: Mapping[str, str]) -> Installation:
    """`named` is a database's URL, or the path of a home, an `airflow.cfg` or a SQLite file."""
    home = Path(environ.get("AIRFLOW_HOME") or ("." if Path("airflow.cfg").exists() else "~/airflow")).expanduser()
    url, config = named, environ.get("AIRFLOW_CONFIG")
    if named and "://" not in named:
        path = Path(named).expanduser()
        if not path.exists():
            # It may be a libpq string with a password in it.
            raise Invalid(f"There is no file or folder {'of that name' if '=' in named else path}. {_HOW}")
        home, is_config = path if path.is_dir() else path.parent, path.suffix == ".cfg"
        url = None if path.is_dir() or is_config else f"sqlite:///{path}"
        config = str(path) if is_config else None
    sources = Sources(home, {**environ, "AIRFLOW_CONFIG": config or ""})

    def setting(key: str, *sections: str) -> str:
        every = (sources.find(section, key, command=True) for section in sections)
        return next((found.text.strip() for found in every if found and found.text.strip()), "")

    url = url or setting("sql_alchemy_conn", "database", "core")
    if not url and not (home / "airflow.db").exists():
        raise Invalid(f"No Airflow was found in {home.absolute()}. {_HOW}")
    # The environment may hold Downwind's own key, which would hide the one in the file.
    in_file = Sources(home, {"AIRFLOW_CONFIG": config or ""}).find("core", "fernet_key")
    patience = setting("scheduler_health_check_threshold", "scheduler")
    return Installation(
        url or f"sqlite:///{home / 'airflow.db'}",
        setting("sql_alchemy_schema", "database", "core") or None,
        words(",".join([*fernet_keys, setting("fernet_key", "core"), in_file.text if in_file else ""])),
        timedelta(seconds=max(int(patience) if patience.isdecimal() else 0, 30)),
    )
