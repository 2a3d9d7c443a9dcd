"""The body of each benchmark task: it notes when, and in which process, it ran."""

import os
import time

LENGTH, WIDTH = 50, 200


def stamp(ti=None):
    with open(os.path.join(os.environ["SCRATCH"], f"{ti.dag_id}.stamps"), "a") as file:
        file.write(f"{ti.task_id}/{ti.map_index} {os.getpid()} {time.time()}\n")
