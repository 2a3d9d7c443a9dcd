"""Keeping an instance from starting again while an earlier launch of it is still being stopped.

A mark or a timeout ends an instance at once, and its process may take a minute longer. A clear can come in between.
"""

from __future__ import annotations

from downwind.core.admission import Admission
from downwind.core.journal import launch_prefix, prefix_of
from downwind.core.records import Instance
from downwind.core.run import Run
from downwind.core.states import TaskState


class Stragglers:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._launches: dict[str, str] = {}
        """By their prefix, which names the instance."""
        self._held_back: dict[str, tuple[Run, Instance]] = {}

    @property
    def launch_ids(self) -> list[str]:
        return list(self._launches.values())

    def add(self, launch_id: str) -> None:
        self._launches[prefix_of(launch_id)] = launch_id

    def hold_back(self, run: Run, instance: Instance) -> bool:
        """Have a ready instance wait, if it must."""
        launch_id = self._launches.get(launch_prefix(run.key(instance))) if self._launches else None
        if launch_id:
            self._set(run, instance, launch_id)
            self.observe(run, instance)
        return bool(launch_id)

    def observe(self, run: Run, instance: Instance) -> None:
        if instance.straggler and instance.state is TaskState.SCHEDULED:
            self.add(instance.straggler)
            self._held_back[instance.straggler] = (run, instance)

    def end(self, launch_id: str, runs: dict[int, Run]) -> Run | None:
        """Returns the run of the instance that waited for it, if one did."""
        if self._launches.get(prefix_of(launch_id)) == launch_id:
            del self._launches[prefix_of(launch_id)]
        run, instance = self._held_back.pop(launch_id, (None, None))
        if run and instance and instance.straggler == launch_id and runs.get(run.record.id) is run:
            self._set(run, instance, None)
            return run
        return None

    def _set(self, run: Run, instance: Instance, launch_id: str | None) -> None:
        instance.straggler = launch_id
        run.journal.changed[run.key(instance)] = instance
        self._admission.observe(run, instance)
