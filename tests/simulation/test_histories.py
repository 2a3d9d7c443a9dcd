import contextlib
import os
import re
import subprocess
import sys

import pytest

from tests.simulation.history import play
from tests.simulation.stages import PostgresStage


@pytest.mark.parametrize("seeds", [range(start, start + 20) for start in range(0, 60, 20)], ids=str)
def test_every_promise_is_kept(stage, seeds):
    for seed in seeds:
        play(seed, stage)


def test_a_write_that_reaches_both_a_scheduler_and_an_api_server_is_made_once(stage):
    assert play(7219, stage)


def test_every_promise_is_kept_on_postgres(tmp_path, postgres_url):
    with contextlib.closing(PostgresStage(tmp_path, postgres_url)) as stage:
        for seed in range(100, 103):
            play(seed, stage)


def test_a_seed_tells_the_same_story_in_any_process(stage, request):
    def without_random_ids(text):
        return re.sub(r"_[0-9a-f]{8}\b", "", text)

    command, environment = [sys.executable, "-m", "tests.simulation", "7"], os.environ | {"PYTHONHASHSEED": "1"}
    told = subprocess.check_output(command, cwd=request.config.rootpath, env=environment, text=True)
    assert without_random_ids(told).splitlines() == list(map(without_random_ids, play(7, stage)))
