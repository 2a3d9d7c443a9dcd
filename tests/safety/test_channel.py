"""A task that writes garbage to its channel harms only itself."""

import json
from random import Random

import msgspec
import pytest

from downwind.core import limits, wire
from downwind.core.errors import Invalid
from downwind.core.messages import Ended
from downwind.core.outcomes import Failed
from downwind.worker.protocol import Notice
from downwind.worker.streams import WaryLines
from tests.safety.noise import SEED, damaged, shaped
from tests.worker.stand_in import StandIn, dag_file, until

TOOLS = """
import socket
from pathlib import Path
from downwind.sdk.channel import current

def write(*lines):
    "Each on a socket of its own, and only once the worker is done with the one before."
    for data in lines:
        ours, theirs = socket.socketpair()
        socket.send_fds(current().control, [b"."], [theirs.fileno()])
        theirs.close()
        with ours:
            try:
                ours.sendall(data + b"\\n")
                ours.shutdown(socket.SHUT_WR)
                while ours.recv(1 << 16):
                    pass
            except OSError:
                pass
"""
BYSTANDER = """
print(f"pid={os.getpid()}")
while not Variable.get("go", None):
    time.sleep(0.05)
return "unharmed"
"""


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    worker = StandIn(tmp_path_factory.mktemp("home"))
    worker.write("bystander.py", dag_file(BYSTANDER))
    yield worker.start(DOWNWIND_AIRFLOW_GENERATION="3")
    worker.stop()


@pytest.fixture
def bystander(worker):
    """The pid of another task, which must outlast the test. So must the worker's line to the scheduler."""
    worker.variables.clear()
    launch = worker.launch("bystander.py")
    yield worker.announced_pid(launch)
    worker.variables["go"] = "yes"
    assert worker.result(launch) == "unharmed"
    assert len(worker.hellos()) == 1
    assert "Traceback" not in worker.output


@pytest.fixture
def launch(worker, bystander, request):
    def launch(body, top=""):
        name = f"{request.node.name}.py"
        worker.write(name, dag_file(body, TOOLS + top))
        worker.parsed(name)
        return worker.launch(name)

    return launch


def test_lines_are_read_whole_or_refused_however_they_are_cut():
    random, accepted = Random(SEED), 0
    for _ in range(1500):
        value = shaped(Notice, random)
        data = random.choice([json.dumps(value).encode(), damaged(value, random)]) + b"\n"
        lines, cut = WaryLines(Notice), random.randrange(len(data))
        try:
            notices = [*lines.feed(data[:cut]), *lines.feed(data[cut:])]
        except (msgspec.DecodeError, UnicodeError, Invalid):
            continue
        passed_on = b"".join(map(wire.line, notices))
        assert passed_on.decode().count("\n") == len(notices) == data.count(b"\n")
        accepted += 1
    assert accepted > 500


def test_depth_is_told_without_decoding():
    def value(depth):
        if not depth:
            return "".join(random.choices('[]{}"\\a', k=random.randrange(6)))
        items = [value(depth - 1), *(value(random.randrange(depth)) for _ in range(random.randrange(2)))]
        return random.choice([items, {f"{place}{value(0)}": item for place, item in enumerate(items)}])

    random = Random(SEED)
    for depth in [1, 2, 3, 6] * 100:
        data = wire.encode(value(depth))
        assert (limits.is_deeper(data, depth - 1), limits.is_deeper(data, depth)) == (True, False), data


def test_noise_ends_a_launch_once_and_touches_no_other(worker, launch):
    random = Random(SEED)
    # No pid may be made up: were the guard to fail, it would be a stranger's.
    values = [value for _ in range(300) if "pid" not in (value := shaped(Notice, random))]
    lines = [random.choice([json.dumps(value).encode(), damaged(value, random)]) for value in values]
    (worker.home / "noise").write_text(repr(lines))
    noisy = launch('write(*eval(Path("noise").read_text()))\nprint("all written")')
    until(lambda: "all written" in worker.log(noisy))
    assert "closed a channel that carried a bad message" in worker.log(noisy)
    assert worker.outcome(noisy) and len(worker.heard(Ended, noisy)) == 1


def test_a_task_cannot_speak_for_another_process(worker, launch, bystander):
    claims = [{"type": "ChildExited", "pid": bystander, "code": 1}, {"type": "Born", "pid": bystander}]
    assert worker.result(launch(f"write(*{[json.dumps(one).encode() for one in claims]})\nreturn 1")) == 1


def test_a_task_cannot_be_started_again(worker, launch):
    again = b'{"type": "Loaded", "footprint": {}}'
    not_begun = b'{"type": "Finished", "outcome": {"type": "NotBegun"}, "waits": false}'
    outcome = worker.outcome(launch(f"write({again}, {not_begun})"))
    assert isinstance(outcome, Failed) and "had begun" in outcome.error.message


def test_a_line_without_end_and_a_descriptor_that_is_no_socket_are_dropped(worker, launch):
    body = f"""
    socket.send_fds(current().control, [b"."], [os.open(os.devnull, os.O_RDONLY)])
    write(b"x" * {limits.LARGEST_MESSAGE + (1 << 20)})
    return 1
    """
    flood = launch(body)
    assert worker.result(flood) == 1
    assert "may send Downwind 64 MiB at once" in worker.log(flood)


def test_a_file_that_describes_nonsense_is_an_import_error(worker, bystander):
    nonsense = b'{"type": "Described", "dags": [{"dag_id": 1}], "errors": []}'
    worker.write("nonsense.py", dag_file(top=f"{TOOLS}write({nonsense})"))
    assert "A DAG has a value of the wrong type" in worker.parsed("nonsense.py").error
