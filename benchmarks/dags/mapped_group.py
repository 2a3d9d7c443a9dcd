from airflow.sdk import DAG, task, task_group
from stamps import WIDTH, stamp

ITEMS = list(range(WIDTH // 2))


@task
def first(ti=None):
    stamp(ti)
    return ITEMS


@task
def double(value, ti=None):
    stamp(ti)
    return 2 * value


@task_group
def lane(item):
    return double(double(item))


@task
def last(values, ti=None):
    stamp(ti)
    assert list(values) == [4 * item for item in ITEMS]


with DAG("mapped_group"):
    last(lane.expand(item=first()))
