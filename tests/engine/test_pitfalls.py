"""Faults that Airflow's users report. Back-off, clock changes and crowded pools are also in the core's tests."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.dags import HEAD, noted
from tests.support.waiting import until


def test_a_task_that_is_killed_outright_retries_and_calls_back(engine):
    source = """
with DAG("killed"):
    @task(
        retries=1,
        retry_delay=timedelta(seconds=0.1),
        on_retry_callback=lambda context: note("killed", "retry"),
        on_failure_callback=lambda context: note("killed", "failure"),
    )
    def dies():
        os.kill(os.getpid(), signal.SIGKILL)
    dies()
"""
    run = engine.play("killed", HEAD + source)
    assert (run.state, run.tasks["dies"]["state"], run.tasks["dies"]["try_number"]) == ("failed", "failed", 2)
    assert sorted(until(lambda: len(lines := noted(engine, "killed")) == 2 and lines)) == ["failure", "retry"]
    assert "SIGKILL" in run.log("dies", 1)
    assert "SIGKILL" in run.log("dies", 2)


def test_a_timeout_ends_a_task_that_cannot_hear_it(engine):
    source = """
def deafen(context):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM, signal.SIGTERM])

with DAG("deaf"):
    @task(execution_timeout=timedelta(seconds=0.2), pre_execute=deafen)
    def deaf():
        note("deaf", os.getpid())
        time.sleep(100)
    deaf()
"""
    run = engine.play("deaf", HEAD + source)
    assert run.states == {"deaf": "failed"}
    assert "execution_timeout" in run.log("deaf")
    assert int(noted(engine, "deaf")[0]) not in [process.pid for process in engine.processes()]


def test_asset_events_that_arrive_during_a_run_are_each_consumed_once(engine):
    source = """
with DAG("consumer", schedule=[Asset("stream")], max_active_runs=1):
    @task
    def consume(triggering_asset_events):
        wait_for("consume")
        return [event.extra["n"] for event in triggering_asset_events[Asset("stream")]]
    consume()
"""
    engine.add("consumer", HEAD + source)
    (asset,) = engine.get("/assets", name_pattern="stream")["assets"]
    for number in range(1, 5):
        engine.api("POST", "/assets/events", {"asset_id": asset["id"], "extra": {"n": number}})
        assert len(until(lambda: engine.runs("consumer"))) == 1
    (engine.scratch / "consume").touch()
    assert [run.xcom("consume") for run in engine.wait_for_runs("consumer", 2)] == [[1], [2, 3, 4]]


def test_a_crowded_pool_does_not_starve_an_empty_one(engine):
    for name in ("crowded", "empty"):
        engine.api("POST", "/pools", {"name": name, "slots": 2})
    source = """
with DAG("crowd", max_active_tasks=500):
    @task(pool="crowded", priority_weight=10)
    def crowd(n):
        wait_for("crowd")
    crowd.expand(n=list(range(200)))
with DAG("lone"):
    BashOperator(task_id="lone", bash_command="true", pool="empty")
"""
    engine.add("crowd", HEAD + source)
    crowd = engine.trigger("crowd").wait_for("crowd[1]", "running")
    assert engine.trigger("lone").wait().state == "success"
    assert list(crowd.states.values()).count("running") == 2
    engine.api("PATCH", crowd.path, {"state": "failed"})


def test_repairing_yesterday_lets_both_days_finish(engine):
    source = """
with DAG(
    "repair", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 2),
    catchup=True, max_active_runs=1,
):
    @task(depends_on_past=True)
    def load(ds):
        assert (SCRATCH / "repaired").exists()
        note("repair", ds)
    load()
"""
    engine.add("repair", HEAD + source)
    first, second = until(lambda: len(runs := engine.runs("repair")) == 2 and runs)
    until(lambda: "depends on the past" in second.reasons("load"))
    assert (first.state, second.state) == ("failed", "running")
    (engine.scratch / "repaired").touch()
    first.clear("load")
    assert (second.wait().state, first.state) == ("success", "success")
    assert noted(engine, "repair") == ["2024-01-01", "2024-01-02"]


def test_two_files_with_one_dag_id(new_engine, database_url):
    engine = new_engine(database_url).start()

    def twin(task_id):
        return HEAD + f'with DAG("twin"):\n    EmptyOperator(task_id="{task_id}")\n'

    def tasks():
        return [row["task_id"] for row in engine.get("/dags/twin/tasks")["tasks"]]

    def errors():
        return [row["stack_trace"] for row in engine.get("/importErrors")["import_errors"]]

    original = engine.write("twin.py", twin("original"))
    engine.wait_for_dag("twin")
    engine.write("a_copy.py", twin("copy"))
    (message,) = until(errors)
    assert "twin.py" in message
    assert "a_copy.py" in message
    engine.kill()
    engine.start()
    assert list(engine.trigger("twin").wait().states) == tasks() == ["original"]
    assert '"original"' in engine.get("/dagSources/twin")["content"]
    original.unlink()
    until(lambda: not errors())
    assert tasks() == ["copy"]


def test_there_is_no_new_version_without_an_edit(new_engine, database_url):
    engine = new_engine(database_url).start()
    source = """
from airflow.providers.standard.operators.python import PythonOperator
with DAG("steady", default_args={"on_failure_callback": lambda context: None}, tags={"a", "b", "c"}):
    PythonOperator(task_id="a", python_callable=lambda f: f(), op_args=[lambda: 1])
"""

    def versions():
        return [row["version_number"] for row in engine.get("/dags/steady/dagVersions")["dag_versions"]]

    def parsed_at():
        return engine.get("/dags/steady")["last_parsed_time"]

    engine.play("steady", HEAD + source)
    for round_ in range(5):
        before = parsed_at()
        if round_ == 2:
            engine.kill()
            engine.start()
        engine.write("steady.py", HEAD + source + "\n" * (round_ + 1))
        until(lambda: parsed_at() != before)  # noqa: B023
    assert versions() == [1]
    engine.write("steady.py", HEAD + source + '    EmptyOperator(task_id="b")\n')
    until(lambda: len(versions()) == 2)
    assert list(engine.trigger("steady").wait().states) == ["a", "b"]
    assert sorted(versions()) == [1, 2]


def test_mapping_over_a_skipped_task(engine):
    source = """
with DAG("over_skipped"):
    @task
    def source():
        raise AirflowSkipException
    @task(trigger_rule="all_done")
    def each(item): ...
    each.expand(item=source())
"""
    run = engine.play("over_skipped", HEAD + source)
    assert (run.state, run.states) == ("success", {"source": "skipped", "each": "skipped"})


def test_a_trigger_rule_in_a_mapped_group_is_judged_after_expansion(engine):
    source = """
with DAG("judged"):
    @task
    def numbers():
        return [1, 2]
    @task
    def times_ten(n):
        return n * 10
    @task(trigger_rule="none_failed_min_one_success")
    def plus_one(n):
        return n + 1
    @task_group
    def lane(n):
        plus_one(times_ten(n))
    lane.expand(n=numbers())
"""
    run = engine.play("judged", HEAD + source)
    assert set(run.states.values()) == {"success"}
    assert [run.xcom("lane.plus_one", map_index=index) for index in (0, 1)] == [11, 21]


def test_xcom_keys_that_look_like_parts_of_a_url(engine):
    source = """
with DAG("odd_keys"):
    @task(multiple_outputs=True)
    def make():
        return {"in/a.csv": 1, "50% ?#": 2}
    @task
    def use(ti):
        return [ti.xcom_pull("make", key=key) for key in ("in/a.csv", "50% ?#")]
    make() >> use()
"""
    run = engine.play("odd_keys", HEAD + source)
    assert run.xcom("use") == [run.xcom("make", "in/a.csv"), run.xcom("make", "50% ?#")] == [1, 2]
    listed = engine.get(f"{run.path}/taskInstances/make/xcomEntries")["xcom_entries"]
    assert {row["key"] for row in listed} == {"in/a.csv", "50% ?#", "return_value"}


def test_a_sensor_with_soft_fail_gives_up_alike_in_all_three_ways(engine):
    source = """
with DAG("gives_up"):
    for way, options in {"poke": {}, "reschedule": {"mode": "reschedule"}, "defer": {"deferrable": True}}.items():
        FileSensor(
            task_id=way, filepath=str(SCRATCH / "never"), soft_fail=True, timeout=0.5, poke_interval=0.2, **options
        ) >> EmptyOperator(task_id=f"after_{way}")
"""
    run = engine.play("gives_up", HEAD + source)
    assert (run.state, list(run.states.values())) == ("success", ["skipped"] * 6)


@pytest.mark.timeout(300)
def test_back_off_after_very_many_tries(new_engine):
    engine = new_engine().start()
    source = """
with DAG("stubborn"):
    @task(
        retries=1100, retry_delay=timedelta(seconds=1), retry_exponential_backoff=True,
        max_retry_delay=timedelta(milliseconds=1),
    )
    def never():
        os._exit(1)
    never()
with DAG("healthy"):
    BashOperator(task_id="fine", bash_command="true")
"""
    engine.add("stubborn", HEAD + source)
    run = engine.trigger("stubborn")
    assert engine.trigger("healthy").wait().state == "success"
    until(lambda: run.state == "failed", seconds=240)  # It takes over a thousand processes, one after another.
    assert run.tasks["never"]["try_number"] == 1101


@pytest.mark.parametrize(
    ("imports", "keyword", "cron_intervals", "generation", "days_back"),
    [
        ("airflow", "schedule_interval", "", 2, 1),
        ("airflow.sdk", "schedule", "", 3, 0),
        ("airflow", "schedule", "False", 3, 0),
        ("airflow", "schedule", "True", 3, 1),
    ],
)
def test_which_day_a_daily_schedule_means(new_engine, imports, keyword, cron_intervals, generation, days_back):
    engine = new_engine()
    engine.env |= {"DOWNWIND_AIRFLOW_GENERATION": "3", "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS": cron_intervals}
    source = f"""
        from datetime import datetime
        from {imports} import DAG
        from airflow.operators.bash import BashOperator
        with DAG("daily", {keyword}="@daily", start_date=datetime(2024, 1, 1), catchup=False):
            BashOperator(task_id="day", bash_command="echo {{{{ ds }}}} {{{{ data_interval_end | ds }}}}")
    """
    engine.start().add("daily", source)
    (run,) = engine.wait_for_runs("daily", 1)
    today = datetime.fromisoformat(run.record["run_after"]).date()
    assert datetime.now(UTC).date() - today <= timedelta(days=1)
    assert run.xcom("day") == f"{today - timedelta(days=days_back)} {today}"
    assert f'"generation": "{generation}"' in engine.cli("dags", "list", "-o", "json").stdout


def test_an_edit_that_would_shift_the_day_holds_the_schedule_until_confirmed(engine):
    source = """
        from datetime import datetime
        from airflow.sdk import DAG
        with DAG("shifty", {}="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, {}), catchup=True):
            pass
    """
    engine.add("shifty", source.format("schedule_interval", 1))
    engine.wait_for_runs("shifty", 1)
    engine.write("shifty.py", source.format("schedule", 3))
    (warning,) = until(lambda: engine.get("/dagWarnings", dag_id="shifty")["dag_warnings"])
    assert "downwind dags confirm shifty" in warning["message"]
    engine.trigger("shifty", dag_run_id="by_hand").wait()
    assert len(engine.runs("shifty")) == 2
    assert engine.cli("dags", "confirm", "shifty").returncode == 0
    assert len(engine.wait_for_runs("shifty", 3)) == 3


def test_a_secret_in_a_templated_field_is_shown_nowhere(engine):
    secret = f"s3cret-{time.time_ns()}"
    engine.api("POST", "/variables", {"key": "db_password", "value": secret})
    source = """
with DAG("secretive", default_args={"env": {"P": "{{ var.value.db_password }}"}, "append_env": True}):
    command = 'echo "is $P"; echo "$P" > "$SCRATCH/told"; until [ -e "$SCRATCH/hush" ]; do sleep 0.02; done; false'
    BashOperator(task_id="tell", bash_command=command) >> BashOperator(task_id="later", bash_command="true")
"""
    engine.add("secretive", HEAD + source)
    run = engine.trigger("secretive")
    assert until(lambda: noted(engine, "told")) == [secret]
    until(lambda: run.tasks["tell"]["rendered_fields"])
    while_running = run.tasks
    (engine.scratch / "hush").touch()
    assert run.wait().states == {"tell": "failed", "later": "upstream_failed"}
    assert while_running["tell"]["rendered_fields"]["env"] == {"P": "***"}
    assert "is ***" in run.log("tell")
    assert secret not in f"{while_running} {run.tasks} {run.log('tell')} {engine.output}"


def test_a_pool_that_does_not_exist(engine):
    source = """
with DAG("poolless"):
    BashOperator(task_id="waits", bash_command="true", pool="absent")
    BashOperator(task_id="other", bash_command="true")
"""

    def warnings():
        return [row["message"] for row in engine.get("/dagWarnings", dag_id="poolless")["dag_warnings"]]

    engine.add("poolless", HEAD + source)
    run = engine.trigger("poolless").wait_for("other", "success")
    assert "'absent' does not exist" in run.reasons("waits")
    assert "'absent'" in warnings()[0]
    engine.api("POST", "/pools", {"name": "absent", "slots": 1})
    assert (run.wait().state, warnings()) == ("success", [])


def test_data_that_looks_like_a_template_stays_as_typed(engine):
    text = "{{ conn.db.password }}"
    source = """
with DAG("lookalike"):
    @task
    def keywords():
        return [{"env": {"TEXT": "{" + "{ conn.db.password }}"}}]
    BashOperator.partial(task_id="mapped", bash_command="echo $TEXT").expand_kwargs(keywords())
    BashOperator(task_id="from_conf", bash_command="echo $TEXT", env={"TEXT": "{{ dag_run.conf.text }}"})
"""
    run = engine.play("lookalike", HEAD + source, conf={"text": text})
    assert run.xcom("mapped", map_index=0) == run.xcom("from_conf") == text


def test_money_keeps_every_digit(engine):
    source = """
from decimal import Decimal
with DAG("money"):
    @task
    def amounts():
        return [Decimal("1.10"), Decimal("12345678901234567890.01")]
    @task
    def show(values):
        return repr(values)
    show(amounts())
"""
    assert engine.play("money", HEAD + source).xcom("show") == "[Decimal('1.10'), Decimal('12345678901234567890.01')]"


def test_values_of_an_earlier_try_are_gone_after_a_clear(engine):
    source = """
with DAG("leftovers"):
    @task.branch
    def pick(ti):
        return "a" if ti.try_number == 1 else "b"
    @task(trigger_rule="none_failed")
    def join(ti):
        return [ti.xcom_pull("a"), ti.xcom_pull("b")]
    pick() >> [BashOperator(task_id=arm, bash_command=f"echo {arm}") for arm in "ab"] >> join()

    @task
    def items(ti):
        return list(range(4 - ti.try_number))
    @task
    def each(item):
        return item
    @task
    def gather(values):
        return list(values)
    gather(each.expand(item=items()))
"""
    run = engine.play("leftovers", HEAD + source)
    assert (run.xcom("join"), run.xcom("gather")) == (["a", None], [0, 1, 2])
    run.clear("pick", "items", include_downstream=True).wait()
    assert (run.xcom("join"), run.xcom("gather")) == ([None, "b"], [0, 1])


def test_branches_and_short_circuits_work_for_each_index_of_a_mapped_group(engine):
    source = """
with DAG("lanes"):
    @task.branch
    def pick(side):
        return f"lane.{side}"
    @task.short_circuit
    def gate(side):
        return side == "left"
    @task_group
    def lane(side):
        pick(side) >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
        gate(side) >> EmptyOperator(task_id="near") >> EmptyOperator(task_id="far", trigger_rule="all_done")
    lane.expand(side=["left", "right"])
"""
    run = engine.play("lanes", HEAD + source)
    skipped = {name for name, state in run.states.items() if state != "success"}
    assert (run.state, skipped) == ("success", {"lane.right[0]", "lane.left[1]", "lane.near[1]", "lane.far[1]"})


def test_a_task_that_wants_a_date_is_told_that_its_run_has_none(engine):
    source = """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, task

        with DAG("undated"):
            task(lambda ds: ds, task_id="named")()
            task(lambda **context: context["data_interval_end"], task_id="looked_up")()
            BashOperator(task_id="rendered", bash_command="echo {{ ds_nodash }}")
            task(lambda: {}["other"], task_id="unrelated")()
    """
    run = engine.play("undated", source)
    for task_id, key in {"named": "ds", "looked_up": "data_interval_end", "rendered": "ds_nodash"}.items():
        assert f"This run has no logical date, so it has no `{key}`." in run.log(task_id)
    assert "no logical date" not in run.log("unrelated")
    assert "--logical-date" in engine.cli("why", "undated", "latest", "named").stdout
