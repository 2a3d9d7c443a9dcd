"""The body of each benchmark task: it notes when, and in which process, it ran."""

import os
import time

LENGTH, WIDTH = 50, 200
PROVIDER_LENGTH = 15


def note(dag_id, task_id, map_index=-1):
    with open(os.path.join(os.environ["SCRATCH"], f"{dag_id}.stamps"), "a") as file:
        file.write(f"{task_id} {map_index} {os.getpid()} {time.time()}\n")


def stamp(ti=None):
    note(ti.dag_id, ti.task_id, ti.map_index)
