"""Let a DAG catch up on very many runs, and check that another DAG is not starved and that memory stays level.

python -m tests.endurance.catch_up [--runs N] [--database sqlite|postgres]
"""

import statistics
import sys
import time
from datetime import UTC, datetime, timedelta

from tests.endurance.rig import arguments, own_memory, rig
from tests.support.dags import HEAD, noted

FIRST = datetime(2024, 1, 1, tzinfo=UTC)
LONGEST_WAIT, MOST_GROWTH = 2, 1.10

LOAD = """
with DAG("other"):
    task(task_id="only")(note)("other", "ran")

with DAG("behind", schedule="* * * * *", start_date=FIRST, end_date=LAST, catchup=True):
    task(task_id="only")(note)("dates", "{{ ts }}")
"""


def main():
    options = arguments(__doc__, runs=10_000)
    dates = [FIRST + timedelta(minutes=number) for number in range(options.runs)]
    bounds = f"FIRST, LAST = map(datetime.fromisoformat, {[FIRST.isoformat(), dates[-1].isoformat()]})"
    with rig(options.database) as (engine, _):
        engine.start().add("behind", f"{HEAD}\n{bounds}\n{LOAD}")
        began, waits, memory = time.monotonic(), [], []
        while (done := len(noted(engine, "dates"))) < options.runs:
            asked = time.monotonic()
            assert engine.trigger("other").wait().state == "success"
            waits.append(time.monotonic() - asked)
            if done >= options.runs * (len(memory) + 1) / 10:
                memory.append(own_memory(engine.component("scheduler")))
                print(f"{done:>6} runs in {asked - began:.0f} s, scheduler {memory[-1] / 1e6:.1f} MB", flush=True)
            time.sleep(0.5)
        print(f"A run of the other DAG took {statistics.median(waits):.2f} s, and at most {max(waits):.2f}.")
        if sorted(map(datetime.fromisoformat, noted(engine, "dates"))) != dates:
            sys.exit("A date was missed, or ran twice.")
        if max(waits) > LONGEST_WAIT or memory[-1] > memory[0] * MOST_GROWTH:
            sys.exit("The other DAG was starved, or the scheduler grew.")


if __name__ == "__main__":
    main()
