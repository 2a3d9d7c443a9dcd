"""Loading every file of a folder as the worker would, each in a process of its own, for `downwind check`."""

from __future__ import annotations

from collections.abc import Mapping

from downwind.actions.answers import Write
from downwind.checker import report
from downwind.checker.findings import Report
from downwind.checker.report import Load
from downwind.cli.lookups import Stored
from downwind.cli.survey import scan
from downwind.cli.workbench import inherited, parse_all, workbench
from downwind.core import asks, wire
from downwind.core.errands import ListPlugins, Plugins
from downwind.core.errors import Invalid
from downwind.core.messages import Errand, ErrandDone, Parsed
from downwind.settings import Settings
from downwind.worker.errands import Errands
from downwind.worker.first_start import first_evidence
from downwind.worker.parsing import Parse


def inspect(environment: Mapping[str, str]) -> Report:
    with inherited(environment):  # The SDK reads its settings there, to judge generations.
        settings = Settings(environment)
        if not settings.dags_folder.is_dir():
            raise Invalid(f"There is no folder {settings.dags_folder}. Name the one that holds your DAG files.")
        if any("\udc80" <= letter <= "\udcff" for letter in f"{settings.home}{settings.dags_folder}"):
            raise Invalid(f"The name of {settings.dags_folder} or of the home is not UTF-8 text. Rename the folder.")
        generation, why = _default_generation(settings)
        settings = Settings({**environment, "DOWNWIND_AIRFLOW_GENERATION": str(generation)})
        listing = scan(settings)
        loader = _Loader(settings, list(listing.files))
        loader.run()
        return report.build(settings, listing, loader.loads, loader.plugin_errors, why)


def _default_generation(settings: Settings) -> tuple[int, str | None]:
    if settings.airflow_generation:
        return settings.airflow_generation, "airflow_generation is set"
    evidence = first_evidence(settings, scan(settings))
    return (evidence.generation, evidence.reason) if evidence else (3, None)


class _Loader:
    def __init__(self, settings: Settings, paths: list[str]) -> None:
        self.loads: dict[str, Load] = {}
        self.plugin_errors: dict[str, str] = {}
        self._settings = settings
        self._stored = Stored(settings)
        self._paths = paths
        self._set_here: dict[str, str | None] = {}

    def run(self) -> None:
        with workbench(self._settings, self._answer) as self._site:
            # Plugins go first, which also keeps the worker's own start out of the first file's time.
            Errands(self._site).add(Errand("plugins", "", "", ListPlugins()))
            self._site.loop.run()

    def _answer(self, request: object) -> object:
        """What a file writes is seen by later reads, and is gone when the check ends."""
        match request:
            case ErrandDone(result=result, error=error):
                self.plugin_errors = {"plugins": str(error)} if error else wire.decode(result, Plugins).errors
                parse_all(self._site, self._paths, self._on_parsed)
            case asks.SetVariable(key) | asks.DeleteVariable(key):
                self._set_here[key] = getattr(request, "value", None)
            case asks.GetVariable(key) if key in self._set_here:
                return self._set_here[key]
            case _ if isinstance(request, Write):
                raise Invalid("A file may not trigger a run or push an XCom while it is being checked.")
            case _:
                return self._stored.answer(request)
        return None

    def _on_parsed(self, parse: Parse, parsed: Parsed) -> None:
        secrets = [f"the Variable {key!r}" for key in sorted(parse.variables)]
        secrets += [f"the Connection {conn_id!r}" for conn_id in sorted(parse.connections)]
        self.loads[parse.path] = Load(list(parsed.dags), parsed.error, parsed.seconds, parse.footprint, secrets)
