import json
from datetime import timedelta

from downwind import ExceptionRetryPolicy, RetryAction, RetryRule

POLICIES = """
    from datetime import timedelta
    from airflow.exceptions import AirflowFailException
    from airflow.sdk import DAG, ExceptionRetryPolicy, RetryAction, RetryPolicy, RetryRule, task

    RULES = ExceptionRetryPolicy([
        RetryRule("no_such_package.Error", RetryAction.FAIL),
        RetryRule("builtins.PermissionError", RetryAction.FAIL, reason="not allowed"),
        RetryRule(LookupError, RetryAction.FAIL, match_subclasses=False),
        RetryRule([OSError, AirflowFailException], retry_delay=timedelta()),
        RetryRule(ValueError, retry_delay=timedelta(days=3), reason="rate limit"),
    ])

    class Broken(RetryPolicy):
        def evaluate(self, exception, try_number, max_tries, context=None):
            return 1 / 0

    def throw(kind):
        raise {"final": AirflowFailException}.get(kind) or __builtins__[kind]

    with DAG("policies", default_args={"retries": 2, "retry_delay": timedelta(hours=1), "retry_policy": RULES}):
        for kind in ("PermissionError", "final", "ValueError"):
            task(throw, task_id=kind)(kind)
        task(throw, task_id="mapped").expand(kind=["ConnectionError"])
        task(throw, task_id="unmatched", retry_delay=0)("KeyError")
        task(throw, task_id="broken", retry_delay=0, retry_policy=Broken())("KeyError")
"""

RESULTS = """
    import asyncio
    from datetime import timedelta
    from airflow.sdk import dag, get_current_context, result, task
    from airflow.sdk.bases.xcom import BaseXCom

    @dag
    def giving():
        @result
        @task
        async def double(n):
            ti = get_current_context()["ti"]
            await asyncio.gather(*(ti.axcom_push(key, n) for key in "ab"))
            pulls = (BaseXCom.aget_value(ti_key=ti, key=key) for key in "ab")
            return sum(await asyncio.gather(*pulls))

        @task(execution_timeout=timedelta(seconds=0.05))
        async def slow():
            await asyncio.sleep(600)

        @task(trigger_rule="all_done")
        def total(numbers):
            return sum(numbers)

        task(lambda: "unmarked", task_id="other")()
        return slow() >> total(double.expand(n=[1, 2]))

    giving()
"""


def test_a_policy_decides_whether_and_when_to_retry(engine):
    engine.add("policies", POLICIES)
    run = engine.trigger("policies").wait_for("ValueError", "up_for_retry")
    tries = {"PermissionError": 1, "final": 1, "mapped[0]": 3, "unmatched": 3, "broken": 3}
    for name in tries:
        run.wait_for(name, "failed")
    assert {name: run.tasks[name]["try_number"] for name in tries} == tries

    def why(task_id):
        return engine.get(f"{run.path}/taskInstances/{task_id}/why")["sentence"]

    assert "its retry policy says to fail: not allowed" in why("PermissionError")
    assert "its retry policy says to retry: rate limit" in why("ValueError")
    assert "The retry policy Broken failed" in run.log("broken")


def test_a_policy_survives_its_own_serialization():
    rules = [RetryRule(["a.B", "a.C"], RetryAction.FAIL, reason="no"), RetryRule("a.D", retry_delay=timedelta(1))]
    twin = ExceptionRetryPolicy.deserialize(ExceptionRetryPolicy(rules, RetryAction.FAIL).serialize())
    assert (twin.rules, twin.default) == (rules, RetryAction.FAIL)


def test_waiting_gives_the_results_of_async_tasks(engine):
    engine.add("giving", RESULTS)
    run = engine.trigger("giving")

    def last_line(**query):
        return json.loads(engine.request("GET", f"{run.path}/wait", interval=0.05, **query).text.splitlines()[-1])

    results = {"double": [2, 4], "total": 6}
    assert last_line() == {"state": "success", "results": results}
    assert last_line(result="other")["results"] == {"other": "unmarked"}
    assert last_line(result="slow") == {"state": "success"}
    assert "AirflowTaskTimeout" in run.log("slow")
    assert json.loads(engine.cli("dags", "results", "giving", "latest").stdout) == results
