"""The chain and the fan-out as Prefect flows. Arguments: `threads` or `processes`, and how many."""

import os
import sys
import tempfile
import time

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ProcessPoolTaskRunner, ThreadPoolTaskRunner
from stamps import LENGTH, WIDTH, note

step = task(note, cache_policy=NO_CACHE)


@task(cache_policy=NO_CACHE)
def meet(place, slots):
    tempfile.mkdtemp(dir=place)
    while len(os.listdir(place)) < slots:
        time.sleep(0.05)


def warm_up(slots):
    """A pool starts its workers on demand, which takes seconds and is not what is being timed."""
    with tempfile.TemporaryDirectory() as place:
        meet.map([place] * slots, slots).result()


@flow
def chain(slots):
    """All is submitted at once, so that Prefect can prepare a task while the one before it runs."""
    warm_up(slots)
    futures = []
    for n in range(LENGTH):
        futures.append(step.submit("chain", f"t{n}", wait_for=futures[-1:]))
    futures[-1].result()


@flow
def chain_in_turn(slots):
    """Here no submission competes with a task that runs."""
    warm_up(slots)
    for n in range(LENGTH):
        step.submit("chain_in_turn", f"t{n}").result()


@flow
def fan_out(slots):
    warm_up(slots)
    first = step.submit("fan_out", "first")
    middle = [step.submit("fan_out", f"t{n}", wait_for=[first]) for n in range(WIDTH)]
    step.submit("fan_out", "last", wait_for=middle).result()


if __name__ == "__main__":
    runner = {"threads": ThreadPoolTaskRunner, "processes": ProcessPoolTaskRunner}[sys.argv[1]]
    slots = int(sys.argv[2])
    for each in (chain, chain_in_turn, fan_out):
        each.with_options(task_runner=runner(max_workers=slots))(slots)
