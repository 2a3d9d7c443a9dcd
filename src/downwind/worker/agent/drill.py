"""A DAG file that the root loads and runs for practice. It is made of what most DAGs are, and has no effects."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any

from downwind.operators.bash import BashOperator
from downwind.operators.python import PythonOperator
from downwind.sdk.dag import DAG
from downwind.sdk.decorators import task
from downwind.sdk.lazy import View


def work(day: str, ti: Any = None, **context: Any) -> str:
    return day


# The settings may name a weight rule or an XCom backend of the user's, which must not be imported here.
_DEFAULTS = {"weight_rule": "downstream", "do_xcom_push": False, "retry_delay": timedelta(minutes=1)}

with DAG("drill", schedule="@daily", start_date=datetime(2024, 1, 1, tzinfo=UTC), default_args=_DEFAULTS):
    classic = PythonOperator(task_id="classic", python_callable=work, op_args=["{{ ds }}"])
    mapped = task(task_id="mapped")(work).expand(day=View(lambda index: index, lambda: 1))
    classic >> [mapped, task(task_id="decorated")(work)("day")] >> BashOperator(task_id="bash", bash_command=":")
