"""What a worker does for a run that is about to come due."""

from datetime import UTC, datetime, timedelta

from downwind.core.messages import Expect
from tests.worker.stand_in import dag_file, until

# The observer sees neither of these calls.
NOTE = """
import functools
journal = functools.partial(os.mkfifo, f"{os.environ['DOWNWIND_HOME']}/%s-{functools.partial(os.getpid)()}")
"""


def noting(kind):
    return f"{NOTE % kind}journal()\n"


def noted(worker, kind):
    return {int(path.name.rpartition("-")[2]) for path in worker.home.glob(f"{kind}-*")}


def expect(worker, path, ahead=timedelta()):
    worker.send(Expect(path, "d", datetime.now(UTC) + ahead))


def test_a_plain_file_is_executed_ahead_of_its_task(shared, add):
    path = add(dag_file("return os.getppid()", noting("plain")))
    parses = noted(shared, "plain")
    (parent,) = until(lambda: noted(shared, "plain") - parses or expect(shared, path))
    assert (shared.run(path), noted(shared, "plain")) == (parent, {*parses, parent})


def test_a_file_with_effects_only_has_its_packages_imported(shared, add):
    (shared.libraries / "costly.py").write_text(f"import os\n{noting('imported')}")
    path = add(dag_file("return os.getppid()", f"import costly\n{noting('executed')}time.time()"))
    imports, parses = noted(shared, "imported"), noted(shared, "executed")
    (parent,) = until(lambda: noted(shared, "imported") - imports or expect(shared, path))
    assert shared.run(path) == parent
    assert len(noted(shared, "executed") - parses) == 1


def test_nothing_is_made_ready_for_another_hour_or_an_unknown_file(shared, add):
    path = add(dag_file(top=noting("late")))
    parses = noted(shared, "late")
    expect(shared, path, timedelta(hours=1))
    expect(shared, "gone.py")
    expect(shared, f"elsewhere://{path}")
    shared.write("bystander.py", dag_file(dag_id="bystander"))
    assert shared.run("bystander.py", "bystander") == 1
    assert noted(shared, "late") == parses
