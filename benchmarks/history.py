"""The same engine after a long life: its run of the chain is copied into each of many past hours."""

import statistics
import subprocess
import time

import psycopg

from benchmarks.dags.stamps import LENGTH
from benchmarks.playing import hop, play, time_to_first_task
from benchmarks.tuned_airflow import Airflow

RUNS = 5000

_RUN_ID = "'past' || n"
_RUN = {"id": "1000 + n", "run_id": _RUN_ID, "logical_date": "run_after - n * interval '1 hour'"}
_OF_RUN = "run = (SELECT min(id) FROM downwind.runs WHERE dag_id = 'chain')"
# For each table: which rows are copied, and the columns that differ in the nth copy. None leaves one to its default.
DOWNWIND = {
    "downwind.runs": ("dag_id = 'chain'", _RUN),
    "downwind.task_instances": (_OF_RUN, {"run": _RUN["id"]}),
    "downwind.transitions": (_OF_RUN, {"id": None, "run": _RUN["id"]}),
}
AIRFLOW = {
    "dag_run": ("dag_id = 'chain'", _RUN),
    "task_instance": ("dag_id = 'chain'", {"id": "gen_random_uuid()", "run_id": _RUN_ID}),
}
_COLUMNS = """
    SELECT attname, atttypid = 'timestamptz'::regtype FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
"""


def lengthen(database_url, tables, runs):
    with psycopg.connect(database_url, autocommit=True) as connection:
        for table, (which, changes) in tables.items():
            values = {
                name: changes.get(name, f'"{name}"' + " - n * interval '1 hour'" * is_time)
                for name, is_time in connection.execute(_COLUMNS, [table])
                if changes.get(name, name)
            }
            names = ", ".join(f'"{name}"' for name in values)
            source = f"{table}, generate_series({runs}, 1, -1) AS n WHERE {which} ORDER BY n DESC"
            connection.execute(f"INSERT INTO {table} ({names}) SELECT {', '.join(values.values())} FROM {source}")
            if changes is _RUN:
                connection.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
        # What a server that had lived so long would have done by itself, and must not do during the timings.
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


def measure(engine, database_url, runs=RUNS):
    """The engine is stopped, and has run the chain once."""
    lengthen(database_url, AIRFLOW if isinstance(engine, Airflow) else DOWNWIND, runs)

    def list_instances():
        page = engine.get("/dags/chain/dagRuns/~/taskInstances", order_by="-start_date", limit=2 * LENGTH)
        assert (len(page["task_instances"]), page["total_entries"]) == (2 * LENGTH, (runs + 2) * LENGTH)

    def show_run():
        command = [engine.program, "tasks", "states-for-dag-run", "chain", f"past{runs}", "--output", "json"]
        assert subprocess.check_output(command, env=engine.env, text=True).count('"success"') == LENGTH

    try:
        return {
            "history_start": time_to_first_task(engine),
            "history_chain": hop(play(engine, "chain", LENGTH)),
            "history_api": _milliseconds(list_instances, 9),
            "history_cli": _milliseconds(show_run, 3),
        }
    finally:
        engine.kill()


def _milliseconds(action, repeats):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return 1000 * statistics.median(seconds)
