"""What `xcom_pull` returns. The two generations differ in when it is a list, and in what stands for a gap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from downwind.core.records import XComRecord
from downwind.sdk.notset import NOTSET
from downwind.sdk.xcom import decode, find, newest


class Pull(NamedTuple):
    dag_id: str
    run_id: str
    key: str | None
    include_prior_dates: bool
    default: Any

    def _rows(self, task_ids: list[str] | None, indexes: list[int] | None) -> list[XComRecord]:
        return find(self.dag_id, self.run_id, task_ids, self.key, indexes, self.include_prior_dates)

    def as_airflow_2(self, task_ids: str | Iterable[str] | None, map_indexes: int | Iterable[int] | None) -> Any:
        """No task id means any task. What was never pushed is left out of a list."""
        tasks = None if task_ids is None else [task_ids] if isinstance(task_ids, str) else list(task_ids)
        indexes = None if map_indexes is None else [map_indexes] if isinstance(map_indexes, int) else list(map_indexes)
        rows = self._rows(tasks, indexes)
        if isinstance(task_ids, str | None) and isinstance(map_indexes, int | None):
            if not rows:
                return self.default
            if (row := newest(rows)).map_index < 0 or map_indexes is not None:
                return decode(row)
        task_rank = {task_id: rank for rank, task_id in enumerate(tasks or ())}
        index_rank = {index: rank for rank, index in enumerate(indexes or ())}
        rows.sort(key=lambda row: (task_rank.get(row.task_id, 0), index_rank.get(row.map_index, row.map_index)))
        return [decode(row) for row in rows]

    def as_airflow_3(self, task_ids: str | Iterable[str], map_indexes: Any) -> Any:
        """What was never pushed keeps its place in a list."""
        single = isinstance(task_ids, str)
        tasks = [task_ids] if isinstance(task_ids, str) else list(task_ids)
        if map_indexes is NOTSET:
            values = self._every_index(tasks)
            return values[0] if single and len(values) == 1 else values
        one_index = isinstance(map_indexes, int | None)
        indexes = [-1 if index is None else index for index in ([map_indexes] if one_index else map_indexes)]
        latest = {(row.task_id, row.map_index): row for row in reversed(self._rows(tasks, indexes))}
        found = (decode(row) if (row := latest.get((task, index))) else None for task in tasks for index in indexes)
        values = [self.default if value is None else value for value in found]
        return values[0] if single and one_index else values

    def _every_index(self, tasks: list[str]) -> list[Any]:
        pushed = defaultdict(list)
        for row in self._rows(tasks, None):
            pushed[row.task_id].append(decode(row))
        return [value for task in tasks for value in pushed.get(task, [self.default])]
