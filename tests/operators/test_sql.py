"""Through the providers' names, so that these also pass where the official packages are installed."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
import sqlalchemy
from airflow.providers.common.sql.hooks.handlers import fetch_all_handler
from airflow.providers.common.sql.operators import sql
from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.sqlite.hooks.sqlite import SqliteHook

from downwind import DAG, task
from downwind.operators.empty import EmptyOperator

SALES = [("2024-03-08", "tea", 4), ("2024-03-15", "tea", 5), ("2024-03-15", None, 2)]
IDES = datetime(2024, 3, 15, tzinfo=UTC)


@pytest.fixture
def pg(postgres_url, configure):
    configure(AIRFLOW_CONN_DB=postgres_url.replace("postgresql:", "postgres:"))
    return PostgresHook(postgres_conn_id="db")


@pytest.fixture
def sqlite(connect, tmp_path):
    connect("db", conn_type="sqlite", host=str(tmp_path / "shop.db"))
    return SqliteHook("db")


@pytest.fixture(params=["sqlite", "pg"])
def db(request):
    hook = request.getfixturevalue(request.param)
    hook.run("CREATE TABLE sales (ds text, item text, amount integer)")
    hook.insert_rows("sales", SALES)
    return hook


def test_reading(db):
    assert db.get_records("SELECT * FROM sales") == SALES
    assert db.get_first(f"SELECT count(*) FROM sales WHERE item = {db.placeholder}", ["tea' OR ''='"]) == (0,)
    assert db.get_first("SELECT item FROM sales WHERE item LIKE 'z%'") is None
    assert db.test_connection()[0]
    with db.get_sqlalchemy_engine({"poolclass": sqlalchemy.NullPool}).connect() as connection:
        assert connection.scalar(sqlalchemy.text("SELECT sum(amount) FROM sales")) == 11


def test_run_returns_the_last_result_or_all(db):
    script = "SELECT 1; -- a comment;\nSELECT ';' AS mark;"
    assert db.run(script, handler=fetch_all_handler, split_statements=True) == [(";",)]
    assert db.last_description[0][0] == "mark"
    assert db.run(script, handler=fetch_all_handler, split_statements=True, return_last=False) == [[(1,)], [(";",)]]
    assert db.run(["DELETE FROM sales", "SELECT 2"], handler=fetch_all_handler) == [None, [(2,)]]
    with pytest.raises(ValueError, match="empty"):
        db.run(" ")


def test_statements_succeed_or_fail_together(db):
    with pytest.raises(Exception, match="absent"):
        db.run(["DELETE FROM sales", "DELETE FROM absent"])
    assert db.get_records("SELECT * FROM sales") == SALES


def test_insert_rows_in_batches_with_awkward_names_and_replace(db):
    db.run('CREATE TABLE odd (id integer PRIMARY KEY, "a b" text)')
    fields = ["ID", "a b"]
    db.insert_rows("odd", ((number, "it's") for number in range(5)), fields, commit_every=2)
    db.insert_rows("odd", [(0, None)], ["id", "a b"], replace=True, replace_index="id")
    assert db.get_records("SELECT * FROM odd WHERE id IN (0, 4) ORDER BY id") == [(0, None), (4, "it's")]


def test_data_frames(db):
    frame = db.get_df(f"SELECT item, amount FROM sales WHERE amount > {db.placeholder}", (2,))
    assert frame.to_dict("list") == {"item": ["tea", "tea"], "amount": [4, 5]}
    assert [len(chunk) for chunk in db.get_df_by_chunks("SELECT * FROM sales", chunksize=2)] == [2, 1]


def test_postgres_copies_files_in_and_out(pg, tmp_path):
    path = tmp_path / "drinks.csv"
    path.write_text('1,"café, crème"\n', "utf-8")
    pg.run("CREATE TABLE drinks (id int, name text)")
    pg.copy_expert("COPY drinks FROM STDIN WITH CSV", str(path))
    pg.bulk_dump("drinks", str(path))
    assert path.read_text("utf-8") == "1\tcafé, crème\n"
    pg.bulk_load("drinks", str(path))
    assert pg.get_records("SELECT * FROM drinks") == [(1, "café, crème")] * 2


def test_postgres_autocommit_options_and_types(pg):
    pg.run("VACUUM", autocommit=True)
    assert PostgresHook("db", options="-c search_path=elsewhere").get_first("SHOW search_path") == ("elsewhere",)
    pg.run("CREATE TABLE kinds (money numeric, at timestamptz, doc jsonb)")
    pg.insert_rows("kinds", [row := (Decimal("1.10"), IDES, {"a": [1]})])
    assert pg.get_first("SELECT * FROM kinds") == row


def test_execute_operator(run, db, tmp_path):
    (tmp_path / "total.sql").write_text("DELETE FROM sales WHERE ds < '{{ ds }}';\nSELECT sum(amount) FROM sales;")
    with DAG("d", default_args={"conn_id": "db"}, template_searchpath=str(tmp_path)) as dag:
        sql.SQLExecuteQueryOperator(task_id="file", sql="total.sql", split_statements=True)
        sql.SQLExecuteQueryOperator(task_id="bound", sql=f"SELECT {db.placeholder}", parameters=["{{ ds }}'"])
        sql.SQLExecuteQueryOperator(task_id="quiet", sql="SELECT 1", do_xcom_push=False)
        sql.SQLExecuteQueryOperator(
            task_id="processed", sql="SELECT 1 AS one", output_processor=lambda _, descriptions: [descriptions[0][0][0]]
        )
        sql.SQLExecuteQueryOperator(task_id="bad", sql="SELECT * FROM absent")
    result = run(dag, logical_date=IDES)
    assert result.values == {"file": [(7,)], "bound": [("2024-03-15'",)], "processed": "one"}
    assert result.having("failed") == {"bad"}


def test_decorator(run, sqlite):
    with DAG("d") as dag:

        @task.sql(conn_id="db")
        def select(number):
            return [f"SELECT {number}", "SELECT '{{ dag.dag_id }}'"]

        select(1)
    assert run(dag).values == {"select": [[(1,)], [("d",)]]}


def test_checks(run, db):
    total = "SELECT sum(amount) FROM sales"
    table = {"table": "sales"}
    cases = [
        (sql.SQLCheckOperator, {"sql": "SELECT 1, 'a'"}, {"sql": "SELECT 1, 0"}),
        (sql.SQLCheckOperator, {"sql": total}, {"sql": "SELECT 1 FROM sales WHERE amount < 0"}),
        (sql.SQLValueCheckOperator, {"sql": total, "pass_value": 10, "tolerance": 0.1}, {"tolerance": 0.05}),
        (sql.SQLValueCheckOperator, {"sql": "SELECT max(ds) FROM sales", "pass_value": "{{ ds }}"}, {"pass_value": 1}),
        (
            sql.SQLThresholdCheckOperator,
            {"sql": total, "min_threshold": 11, "max_threshold": total},
            {"min_threshold": 12},
        ),
        (sql.SQLIntervalCheckOperator, {**table, "metrics_thresholds": {"sum(amount)": 2}}, {"days_back": 3}),
        (
            sql.SQLIntervalCheckOperator,
            {**table, "metrics_thresholds": {"sum(amount)": 1}, "ratio_formula": "relative_diff"},
            {"ratio_formula": "max_over_min"},
        ),
        (
            sql.SQLColumnCheckOperator,
            {**table, "column_mapping": {"item": {"null_check": {"equal_to": 0}}}, "partition_clause": "amount > 2"},
            {"partition_clause": "ds = '{{ ds }}'"},
        ),
        (
            sql.SQLColumnCheckOperator,
            {**table, "column_mapping": {"amount": {"min": {"geq_to": 2}, "max": {"less_than": 5, "tolerance": 0.1}}}},
            {"column_mapping": {"amount": {"min": {"greater_than": 2}}}},
        ),
        (
            sql.SQLTableCheckOperator,
            {
                **table,
                "checks": {"size": {"check_statement": "COUNT(*) = 3"}, "sign": {"check_statement": "amount > 0"}},
            },
            {"checks": {"named": {"check_statement": "item IS NOT NULL"}}},
        ),
    ]
    with DAG("d", default_args={"conn_id": "db", "retries": 1, "retry_on_failure": False}) as dag:
        for number, (operator, passing, change) in enumerate(cases):
            operator(task_id=f"success_{number}", **passing)
            operator(task_id=f"failed_{number}", retries=0, **(passing | change))
        sql.SQLCheckOperator(task_id="failed_without_retry", sql="SELECT 0")
    states = run(dag, logical_date=IDES).states
    assert states == {name: name.partition("_")[0] for name in dag.task_ids}


@pytest.mark.parametrize("bounds", [{}, {"equal_to": 1, "geq_to": 0}, {"greater_than": 1, "leq_to": 1}])
def test_bounds_that_make_no_sense_are_refused(bounds):
    with pytest.raises(ValueError, match="_t"):
        sql.SQLColumnCheckOperator(task_id="t", table="t", column_mapping={"c": {"min": bounds}})


@pytest.mark.parametrize(("cell", "ran"), [("7", {"b", "yes"}), ("'No'", {"b", "no"}), ("'perhaps'", set())])
def test_branch(run, sqlite, cell, ran):
    arms = {"follow_task_ids_if_true": ["yes"], "follow_task_ids_if_false": ["no"]}
    with DAG("d") as dag:
        branch = sql.BranchSQLOperator(task_id="b", conn_id="db", sql=f"SELECT {cell}", **arms)
        branch >> [EmptyOperator(task_id="yes"), EmptyOperator(task_id="no")]
    assert run(dag).having("success") == ran


@pytest.mark.parametrize("deferrable", [False, True])
def test_sensor(run, pg, deferrable):
    pg.run("CREATE SEQUENCE pokes")
    with DAG("d", default_args={"conn_id": "db", "poke_interval": 0.01, "deferrable": deferrable}) as dag:
        SqlSensor(task_id="third", sql="SELECT nextval('pokes') >= %s", parameters=[3])
        SqlSensor(task_id="selected", sql="SELECT 1, 0", selector=lambda row: row[1], success=lambda cell: cell == 0)
        SqlSensor(task_id="failure", sql="SELECT 'bad'", failure=lambda cell: cell == "bad")
        SqlSensor(task_id="empty", sql="SELECT 1 WHERE false", fail_on_empty=True)
    assert run(dag).having("failed") == {"failure", "empty"}
    assert pg.get_first("SELECT last_value FROM pokes") == (3,)


def test_loading_rows(run, db, connect, tmp_path):
    connect("copy", conn_type="sqlite", host=str(tmp_path / "copy.db"))
    with DAG("d") as dag:
        rows = task(task_id="rows")(lambda: [["{{ ds }}", 9]])()
        insert = sql.SQLInsertRowsOperator(
            task_id="insert",
            conn_id="db",
            table_name="sales",
            rows=rows,
            columns=["ds", "item", "amount"],
            ignored_columns=["item"],
        )
        (
            rows
            >> insert
            >> GenericTransfer(
                task_id="transfer",
                sql="SELECT * FROM sales",
                source_conn_id="db",
                destination_conn_id="copy",
                destination_table="sales",
                preoperator="CREATE TABLE sales (ds text, item text, amount integer)",
                page_size=2,
            )
        )
        sql.SQLInsertRowsOperator(task_id="nothing", conn_id="db", table_name="sales", rows=[])
    assert run(dag).having("skipped") == {"nothing"}
    assert SqliteHook("copy").get_records("SELECT * FROM sales") == [*SALES, ("{{ ds }}", None, 9)]
