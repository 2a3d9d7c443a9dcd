"""The chain and the fan-out as Prefect flows. Arguments: `threads` or `processes`, and how many."""

import sys

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ProcessPoolTaskRunner, ThreadPoolTaskRunner
from stamps import LENGTH, WIDTH, note

step = task(note, cache_policy=NO_CACHE)


@flow
def chain():
    """All is submitted at once, so that Prefect can prepare a task while the one before it runs."""
    futures = []
    for n in range(LENGTH):
        futures.append(step.submit("chain", f"t{n}", wait_for=futures[-1:]))
    futures[-1].result()


@flow
def fan_out():
    first = step.submit("fan_out", "first")
    middle = [step.submit("fan_out", f"t{n}", wait_for=[first]) for n in range(WIDTH)]
    step.submit("fan_out", "last", wait_for=middle).result()


if __name__ == "__main__":
    runner = {"threads": ThreadPoolTaskRunner, "processes": ProcessPoolTaskRunner}[sys.argv[1]]
    for each in (chain, fan_out):
        each.with_options(task_runner=runner(max_workers=int(sys.argv[2])))()
