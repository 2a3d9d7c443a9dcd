import json
import os
import signal

from downwind.core.assets import TriggerSpec
from downwind.core.messages import StartTrigger, StopTrigger, TriggerEnded
from downwind.core.outcomes import Failed, Fired
from downwind.sdk.triggers import trigger_spec
from tests.worker.stand_in import is_dead, until

TRIGGERS = """
    import asyncio, os, time
    from airflow.sdk import Variable
    from airflow.triggers.base import BaseEventTrigger, TriggerEvent

    class Scripted(BaseEventTrigger):
        def __init__(self, name="", act="", flag=".", events=1):
            super().__init__()
            self.name, self.act, self.flag, self.events = name, act, flag, events

        def serialize(self):
            return "waits.Scripted", {"name": self.name, "act": self.act, "flag": self.flag, "events": self.events}

        async def run(self):
            self.log.info("%s waits in pid=%d", self.name, os.getpid())
            exec(self.act)
            while not os.path.exists(self.flag):
                await asyncio.sleep(0.05)
            for number in range(self.events):
                yield TriggerEvent([self.name, number])
            await asyncio.Event().wait()

        async def cleanup(self):
            print("cleaned up")
"""


def defer(worker, **kwargs):
    launch = worker.order()
    worker.send(StartTrigger(launch.id, "d.py", trigger_spec("waits.Scripted", kwargs), launch.run, launch.instance))
    return launch


def ending(worker, launch):
    return until(lambda: [each.outcome for each in worker.heard(TriggerEnded) if each.id == launch.id])[0]


def test_a_thousand_triggers_wait_in_one_process_and_log_to_their_own_tasks(shared):
    shared.write("waits.py", TRIGGERS)
    launches = [defer(shared, name=f"n{number}", flag="release") for number in range(1000)]
    assert len({shared.announced_pid(launch) for launch in launches}) == 1
    assert "n7 waits" in shared.log(launches[7])
    assert "n8 waits" not in shared.log(launches[7])
    (shared.home / "release").touch()
    until(lambda: len(shared.heard(TriggerEnded)) >= 1000)
    assert json.loads(ending(shared, launches[7]).event) == ["n7", 0]


def test_a_trigger_can_ask_and_its_secrets_are_masked(shared):
    shared.write("waits.py", TRIGGERS)
    shared.variables["api_token"] = "battery staple"
    launch = defer(shared, act="print('got', Variable.get('api_token')); raise ValueError(Variable.get('api_token'))")
    assert ending(shared, launch).error.message == "***"
    assert "got ***" in shared.log(launch)
    assert "staple" not in shared.log(launch)


def test_a_class_that_cannot_be_imported_fails_its_own_trigger(shared):
    launch = shared.order()
    shared.send(StartTrigger(launch.id, "d.py", TriggerSpec("nowhere.Trigger", "{}"), launch.run, launch.instance))
    assert "nowhere" in ending(shared, launch).error.message


def test_a_watcher_sends_every_event_with_a_receipt_of_its_own(shared):
    shared.write("waits.py", TRIGGERS)
    shared.send(StartTrigger("watcher", "d.py", trigger_spec("waits.Scripted", {"events": 3})))
    events = until(lambda: (seen := [e for e in shared.heard(TriggerEnded) if e.id == "watcher"])[2:] and seen)
    assert [json.loads(each.outcome.event)[1] for each in events] == [0, 1, 2]
    assert len({each.receipt for each in events}) == 3
    shared.send(StopTrigger("watcher"))


def test_a_watcher_that_fails_is_started_again(shared):
    shared.write("waits.py", TRIGGERS)
    act = "if not os.path.exists('tried'):\n    open('tried', 'w').close()\n    raise OSError('no broker')"
    shared.send(StartTrigger("flaky", "d.py", trigger_spec("waits.Scripted", {"act": act})))
    events = until(lambda: (seen := [e for e in shared.heard(TriggerEnded) if e.id == "flaky"])[1:] and seen)
    assert [type(each.outcome) for each in events] == [Failed, Fired]
    shared.send(StopTrigger("flaky"))


def test_a_killed_triggerer_comes_back_with_its_triggers_and_goes_when_idle(worker):
    worker.write("waits.py", TRIGGERS)
    launch, stopped = defer(worker.start(), flag="release"), defer(worker, flag="never")
    worker.announced_pid(stopped)
    worker.send(StopTrigger(stopped.id))
    until(lambda: "cleaned up" in worker.log(stopped))
    os.kill(worker.announced_pid(launch), signal.SIGKILL)
    until(lambda: worker.log(launch).count("pid=") == 2)
    worker.go_away()
    worker.listen()
    assert until(lambda: worker.hellos()[1:])[0].triggers == (launch.id,)
    (worker.home / "release").touch()
    assert isinstance(ending(worker, launch), Fired)
    until(lambda: is_dead(int(worker.log(launch).rpartition("pid=")[2].split()[0])))
    assert worker.log(stopped).count("pid=") == 1


def test_a_trigger_that_crashes_the_triggerer_fails_alone(worker):
    worker.write("waits.py", TRIGGERS)
    worker.start()
    innocent = [defer(worker, flag="release") for _ in range(5)]
    assert "exited with code 7" in ending(worker, defer(worker, act="os._exit(7)")).error.message
    (worker.home / "release").touch()
    assert {type(ending(worker, launch)) for launch in innocent} == {Fired}


def test_a_trigger_that_blocks_the_loop_fails(worker):
    worker.write("waits.py", TRIGGERS)
    worker.start(AIRFLOW__TRIGGERER__TRIGGERER_HEALTH_CHECK_THRESHOLD="0.4")
    outcome = ending(worker, defer(worker, act="time.sleep(300)"))
    assert isinstance(outcome, Failed)
    assert "blocked for 0.4 seconds" in outcome.error.message
