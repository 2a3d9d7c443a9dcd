"""Play many histories, or tell the story of one."""

import argparse
import logging
import multiprocessing
import os
import sys
import tempfile
import traceback
from functools import cache, partial

from tests.simulation.history import Violation, play
from tests.simulation.stages import Stage


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("seeds", type=seed_range, help="one seed, or FIRST:END without the end")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: one for each core)")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as home:
        if len(arguments.seeds) == 1:
            return tell(home, *arguments.seeds)
        with multiprocessing.get_context("fork").Pool(arguments.jobs) as pool:
            failures = 0
            for failure in filter(None, pool.imap(partial(attempt, home), arguments.seeds, chunksize=20)):
                failures += 1
                print(failure, flush=True)
    print(f"{len(arguments.seeds):,} histories, {failures:,} with a violation.")
    return bool(failures)


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end) if end else int(first) + 1)


def tell(home, seed):
    try:
        print(*play(seed, Stage(home)), sep="\n")
    except Violation as violation:
        traceback.print_exception(violation.__cause__, file=sys.stdout)
        print(violation)
        return True
    return False


def attempt(home, seed):
    try:
        play(seed, stage_of_this_process(home))
    except Violation as violation:
        return violation.summary
    return None


stage_of_this_process = cache(Stage)

if __name__ == "__main__":
    sys.exit(main())
