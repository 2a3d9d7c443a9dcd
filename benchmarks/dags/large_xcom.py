"""Each task adds a line to a megabyte of them, and the last checks them all."""

from airflow.sdk import DAG, task
from stamps import LENGTH, stamp


def lines(count):
    return [f"{n:x>1000}" for n in range(count)]


@task
def first(ti=None):
    stamp(ti)
    return lines(1000)


@task
def add(value, ti=None):
    stamp(ti)
    return [*value, f"{len(value):x>1000}"]


@task
def last(value, ti=None):
    stamp(ti)
    assert value == lines(1000 + LENGTH - 2)


with DAG("large_xcom"):
    value = first()
    for _ in range(LENGTH - 2):
        value = add(value)
    last(value)
