"""Airflow DAGs that update and follow assets, together with retries, branches, mapping and clearing."""

from airflow.decorators import task
from airflow.operators.python import BranchPythonOperator
from kit import ONE_RETRY, act, dag, noop, step

try:
    from airflow.sdk import Asset
except ImportError:
    from airflow.datasets import Dataset as Asset


def follower(dag_id, schedule, *assets):
    with dag(dag_id, schedule=schedule):

        @task(inlets=list(assets))
        def count(inlet_events=None):
            return [[event.extra for event in inlet_events[asset]] for asset in assets]

        count()


retried = Asset("retried")
with dag("an_asset_after_a_retry"):

    @task(outlets=[retried], **ONE_RETRY)
    def make(ti=None, outlet_events=None):
        outlet_events[retried].extra = {"try": ti.try_number}
        return act(("fail", "ok"), ti)

    make()
follower("follows_the_retry", [retried], retried)

left, right = Asset("left"), Asset("right")
with dag("assets_behind_a_branch"):
    pick = BranchPythonOperator(task_id="pick", python_callable=lambda: "left")
    pick >> [noop("left", outlets=[left]), noop("right", outlets=[right])]
follower("follows_either_arm", left | right, left, right)
follower("follows_both_arms", left & right, left, right)

parts, whole = Asset("parts"), Asset("whole")
with dag("an_asset_from_each_index"):
    each = task(lambda fate, ti=None: act(fate, ti), task_id="each", outlets=[parts])
    each.expand(fate=["ok", "skip", "ok"]) >> step("done", outlets=[whole], trigger_rule="none_failed")
follower("follows_the_indexes", parts & whole, parts, whole)

repeated = Asset("repeated")
with dag("an_asset_updated_again_by_a_clear"):
    step("make", outlets=[repeated])
follower("follows_the_clear", [repeated], repeated)
