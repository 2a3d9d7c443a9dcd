"""What follows from the settings: the places in a home, and the values that depend on several rows."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Literal

from downwind.core.addresses import Address
from downwind.settings.bundles import GitBundle, LocalBundle
from downwind.settings.kinds import Setting, absolute
from downwind.settings.sources import variable_name
from downwind.settings.table import Table


class Settings(Table):
    @property
    def state_folder(self) -> Path:
        return self.home / ".downwind"

    @property
    def standalone_lock(self) -> Path:
        return self.state_folder / "standalone.lock"

    @property
    def scheduler_lock(self) -> Path:
        """It holds the name that this home's scheduler goes by."""
        return self.state_folder / "scheduler.id"

    @property
    def worker_lock(self) -> Path:
        return self.state_folder / "worker.lock"

    @property
    def worker_ledger(self) -> Path:
        return self.state_folder / "worker.ledger"

    @property
    def restored_logs(self) -> Path:
        """Where logs that were fetched from the archive stay for a while."""
        return self.logs_folder / ".restored"

    @cached_property
    def code_folder(self) -> Path:
        """The folder that this process has its DAG from. One that loads a file from elsewhere sets it."""
        return self.dags_folder

    @cached_property
    def local_bundles(self) -> dict[str, Path]:
        """The folder of each bundle that is one."""
        paths = {name: bundle.path for name, bundle in self.dag_bundles.items() if isinstance(bundle, LocalBundle)}
        return {name: absolute(path) if path else self.dags_folder for name, path in paths.items()}

    @property
    def dag_sources(self) -> str:
        """Where DAGs come from, in words."""
        return ", ".join(str(self.local_bundles.get(name, f"the git bundle {name}")) for name in self.dag_bundles)

    @property
    def lacks_dags_folder(self) -> bool:
        folders = self.local_bundles.values()
        return len(folders) == len(self.dag_bundles) and not any(folder.is_dir() for folder in folders)

    def bundle_versions(self, name: str) -> Path:
        return self.bundle_storage / name / "versions"

    def dag_file(self, file: str) -> Path:
        """Where the file with this address is. For a git bundle, that is once its commit has been checked out."""
        name, path, commit = Address.of(file)
        if isinstance(bundle := self.dag_bundles.get(name), GitBundle):
            return self.bundle_versions(name) / (commit or "") / (bundle.subdir or "") / path
        return self.local_bundles.get(name, self.dags_folder) / path

    @property
    def worker_socket(self) -> Path:
        """Bind and connect from inside its folder: a socket's whole path may hold only about 100 bytes."""
        return self.state_folder / "scheduler.sock"

    @property
    def base_url(self) -> str:
        host = "localhost" if self.host in ("127.0.0.1", "0.0.0.0", "::", "::1") else self.host
        host = f"[{host}]" if ":" in host else host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/")

    @property
    def execution_servers(self) -> tuple[str, ...]:
        return self.execution_urls or (f"{self.base_url}/execution/",)

    @property
    def spills_xcoms(self) -> bool:
        return not self.executors.remote if self.spill_xcoms is None else self.spill_xcoms

    @property
    def default_generation(self) -> Literal[2, 3]:
        return self.airflow_generation or self.sources.airflow_file_generation or 3

    def record_generation(self, generation: Literal[2, 3]) -> None:
        self.sources.record("airflow_generation", str(generation), "For DAGs valid in both Airflow 2 and 3.")

    def generation_flag(self, row: Setting[bool | None], only_valid_in: Literal[2, 3] | None) -> bool:
        """A flag that is on in Airflow 2 and off in 3, for a DAG that is valid in one generation or (None) in both.

        A value reaches DAGs valid in both, and those of the generation whose installation set it.
        """
        value: bool | None = getattr(self, row.attribute)
        found = row.find(self.sources)
        author = (found and found.in_airflow_cfg and self.sources.airflow_file_generation) or self.default_generation
        if value is not None and only_valid_in in (None, author):
            return value
        return (only_valid_in or self.default_generation) == 2

    def worker_environment(self) -> dict[str, str]:
        """Our environment without the secrets, in any of their forms, and with the home pinned."""
        secrets = {variable_name(*name) + form for name in self.secret_names() for form in ("", "_CMD", "_SECRET")}
        secrets.add("FERNET_KEY")  # As Airflow's Compose set-up spells it.
        kept = {name: value for name, value in self.sources.environ.items() if name not in secrets}
        return {"AIRFLOW_HOME": str(self.home), **kept, "DOWNWIND_HOME": str(self.home)}
