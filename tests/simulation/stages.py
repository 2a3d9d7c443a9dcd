"""The databases that histories are played on."""

from copy import copy

from downwind.settings import Settings
from downwind.store import backends
from downwind.store.database import Database


class Stage:
    """SQLite in memory, wiped between histories, so that statements are compiled only once."""

    def __init__(self, home):
        self._environment = {"DOWNWIND_HOME": str(home)}
        self._database = Database(Settings(self._environment), backends.Sqlite(None))
        with self._database.backend.engine.connect() as connection:
            self._driver = connection.connection.driver_connection
        self._blank = self._driver.serialize()

    def set(self, **settings):
        """Clear the stage for a history. The keywords are settings, as `section__key`."""
        names = {f"AIRFLOW__{name.upper()}": str(value) for name, value in settings.items()}
        self._database.settings = Settings(self._environment | names)
        self._wipe()
        return self._database.settings

    def open(self, clock, ring):
        """The database as one more process has it. `ring` is called for each commit that would wake the scheduler."""
        database = copy(self._database)
        database.graphs, database.clock = {}, clock
        backend = database.backend

        def post_changes(connection, changes, after_commit):
            type(backend).post_changes(backend, connection, changes, [])
            after_commit.append(ring)

        backend.post_changes = post_changes
        return database

    def close(self):
        self._database.close()

    def _wipe(self):
        self._driver.deserialize(self._blank)


class PostgresStage(Stage):
    def __init__(self, home, url):
        self._environment = {"DOWNWIND_HOME": str(home), "DOWNWIND_DATABASE_URL": url}
        self._database = Database(Settings(self._environment))

    def _wipe(self):
        database = self._database
        with database.backend.writing() as connection:
            connection.exec_driver_sql(f"DROP SCHEMA {backends.SCHEMA} CASCADE")
        database.close()
        self._database = Database(database.settings)
