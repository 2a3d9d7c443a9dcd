"""Time Downwind on PostgreSQL, and then each rival whose program is given. See docs/performance.md."""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

from benchmarks import history, providers, results, rivals
from benchmarks.dags.stamps import LENGTH, WIDTH
from benchmarks.playing import HERE, equip, hop, play, rate, time_to_first_task
from benchmarks.results import OURS, named
from benchmarks.tuned_airflow import Airflow
from tests.support.engine import Engine
from tests.support.postgres import Postgres, find_programs

CHAINS = ("chain", "large_xcom", "top_level_variable")
WIDE = ("fan_out", "task_groups", "mapped_group")


def measure(engine):
    equip(engine, *(HERE / "dags").glob("*.py"))
    try:
        figures = {"start": time_to_first_task(engine)}
        for dag_id in (*CHAINS, *WIDE):
            engine.wait_for_dag(dag_id)
        engine.api("POST", "/variables", {"key": "team", "value": "data"})
        figures |= {dag_id: hop(play(engine, dag_id, LENGTH)) for dag_id in CHAINS}
        figures |= {dag_id: rate(play(engine, dag_id, WIDTH + 2)) for dag_id in WIDE}
        time.sleep(10)
        return figures | {"memory": sum(process.memory_full_info().pss for process in engine.processes()) / 2**20}
    finally:
        engine.kill()


def trials(options, server, scratch):
    """Each engine's name, and some of its figures, one engine at a time."""

    def with_history(engine, url):
        return measure(engine) | history.measure(engine, url)

    fresh = server.new_database
    yield OURS, with_history(Engine(scratch / "downwind", url := fresh()), url)
    if program := options.with_providers:
        engine = Engine(scratch / "downwind-providers", fresh())
        engine.program = program
        yield OURS, providers.measure(engine, fresh())
    if program := options.airflow:
        yield (
            named(program, "apache-airflow"),
            with_history(Airflow(scratch / "airflow", url := fresh(), program), url),
        )
    if program := options.airflow_with_providers:
        engine = Airflow(scratch / "airflow-providers", fresh(), program, providers.MODULES)
        yield named(program, "apache-airflow"), providers.measure(engine, fresh())
    if program := options.prefect:
        for runner in ("threads", "processes"):
            yield f"{named(program, 'prefect')}, {runner}", rivals.prefect(scratch / runner, fresh(), program, runner)
    if program := options.dagster:
        yield named(program, "dagster"), rivals.dagster(scratch / "dagster", fresh(), program)


def _program(text):
    path = Path(text).absolute()
    if not (path.is_file() and path.with_name("python").is_file()):
        raise argparse.ArgumentTypeError(f"{text} is not a program in a virtual environment's bin/")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, meaning in {
        "--with-providers": "a `downwind` that has the amazon and postgres providers",
        "--airflow": "an `airflow` 3 that has psycopg2-binary and asyncpg",
        "--airflow-with-providers": "one that also has those two providers",
        "--prefect": "a `prefect` 3",
        "--dagster": "a `dagster` that has dagster-postgres",
    }.items():
        parser.add_argument(flag, type=_program, metavar="PROGRAM", help=meaning)
    options, engines = parser.parse_args(), {}
    programs = find_programs() or parser.error("PostgreSQL's server is not installed: `initdb` was not found.")
    with contextlib.closing(Postgres(programs)) as server, tempfile.TemporaryDirectory() as scratch:
        server.start(durable=True)
        try:
            for name, figures in trials(options, server, Path(scratch)):
                print(f"{time.strftime('%X')} {name}: {', '.join(figures)}", flush=True)
                engines.setdefault(name, {}).update(figures)
        finally:
            if engines:  # A rival's failure should not cost the figures taken before it.
                results.report("local", engines)


if __name__ == "__main__":
    main()
