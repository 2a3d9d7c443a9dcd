import asyncio
import threading

import pytest

from downwind.operators.files import DirectoryFileDeleteTrigger, FileDeleteTrigger, FileTrigger
from downwind.operators.polling import off_loop
from downwind.sdk.importing import import_string


@pytest.mark.parametrize(
    ("make", "names_the_file", "deletes"),
    [
        (lambda path: FileTrigger(str(path), poke_interval=0.01), False, False),
        (lambda path: FileDeleteTrigger(str(path), poke_interval=0.01), False, True),
        (lambda path: DirectoryFileDeleteTrigger(directory=str(path.parent), filename=path.name), True, True),
    ],
)
def test_file_triggers_fire_after_being_rebuilt(tmp_path, make, names_the_file, deletes):
    flag = tmp_path / "flag"
    flag.touch()
    path, arguments = make(flag).serialize()

    async def first_event():
        return await anext(import_string(path)(**arguments).run())

    assert asyncio.run(first_event()).payload == ({"filepath": str(flag)} if names_the_file else True)
    assert flag.exists() is not deletes


def test_blocking_calls_do_not_queue_behind_each_other():
    everyone = threading.Barrier(80, timeout=30)

    async def meet():
        return await asyncio.gather(*(off_loop(everyone.wait) for _ in range(everyone.parties)))

    assert sorted(asyncio.run(meet())) == list(range(everyone.parties))
