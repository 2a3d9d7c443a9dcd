import random
from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest

from downwind.core.graph import Graph
from downwind.core.records import Instance
from downwind.core.spec import DagSpec, GroupSpec, TaskSpec
from downwind.core.states import TaskState
from downwind.ui import layout, log_files, pictures
from downwind.ui.outline import outline


def random_graph(dice, size):
    groups = (GroupSpec(group_id="a"), GroupSpec(group_id="b"), GroupSpec(group_id="a.c", parent="a"))
    tasks = [
        TaskSpec(
            task_id=f"t{number}",
            upstream=tuple({f"t{dice.randrange(number)}" for _ in range(dice.randrange(3) if number else 0)}),
            group=dice.choice([None, None, "a", "b", "a.c"]),
        )
        for number in range(size)
    ]
    return Graph(DagSpec(dag_id="d", tasks=tuple(tasks), groups=groups))


@pytest.mark.parametrize("seed", range(40))
def test_boxes_stay_inside_their_group_and_apart_even_where_groups_make_cycles(seed):
    dice = random.Random(seed)
    graph = random_graph(dice, dice.randrange(1, 60))
    root = outline(graph, (), dice.sample(["a", "b", "a.c"], dice.randrange(3)), None)
    drawing, _ = pictures.graph_drawing(graph, root)
    whole = layout.Box("", drawing.width, drawing.height, [drawing.boxes[item.id] for item in root.children])
    for group in (whole, *drawing.boxes.values()):
        for box in group.members:
            assert group.x < box.x < box.x + box.width < group.x + group.width
            assert group.y < box.y < box.y + box.height < group.y + group.height
        for a, b in combinations(group.members, 2):
            assert a.x + a.width < b.x or b.x + b.width < a.x or a.y + a.height < b.y or b.y + b.height < a.y


def test_every_arrow_of_a_large_tangle_is_drawn_from_left_to_right():
    edges = [(up, task.task_id) for task in random_graph(random.Random(1), 1000).spec.tasks for up in task.upstream]
    drawing = layout.draw([layout.Box(f"t{number}", 100, 40) for number in range(1000)], edges)
    assert [(arrow.source, arrow.target) for arrow in drawing.arrows] == edges
    assert all(drawing.boxes[source].x < drawing.boxes[target].x for source, target in edges)


def test_the_critical_path_goes_through_the_slower_branch_and_past_a_task_that_did_not_run():
    zero = datetime(2024, 1, 1, tzinfo=UTC)
    above = {"start": (), "quick": ("start",), "slow": ("start",), "end": ("quick", "skipped")}
    names, above = list(above), above | {"skipped": ("slow",)}
    graph = Graph(DagSpec(dag_id="d", tasks=tuple(TaskSpec(task_id=name, upstream=up) for name, up in above.items())))
    instances = []
    for name, seconds in zip(names, [(0, 0, 1), (1, 1, 2), (1, 4, 8), (8, 8, 10)], strict=True):
        ready, start, end = (zero + timedelta(seconds=one) for one in seconds)
        instances.append(
            Instance(task_id=name, state=TaskState.SUCCESS, scheduled_at=ready, start_date=start, end_date=end)
        )
    chart = pictures.gantt(graph, instances, [], zero)
    assert {one.task_id for one in chart.critical} == {"start", "slow", "end"}
    assert chart.rows[2][1][0][1:] == (10, 40, 80, 3)


def test_windows_of_a_log_fit_together_in_both_directions(tmp_path):
    path = tmp_path / "log"
    path.write_text("".join(f"línea {number}{'x' * 200_000 * (number == 9000)}\n" for number in range(20_000)))
    whole = path.read_text().replace("\n", "")
    forwards, backwards = [log_files.excerpt(path, after=0)], [log_files.excerpt(path)]
    while forwards[-1].end < forwards[-1].size:
        forwards.append(log_files.excerpt(path, after=forwards[-1].end))
    while backwards[0].start:
        backwards.insert(0, log_files.excerpt(path, before=backwards[0].start))
    for windows in (forwards, backwards):
        assert "".join(line.text for window in windows for line in window.lines) == whole
    (match,) = log_files.excerpt(path, find="Línea 12345").lines
    assert match in log_files.excerpt(path, around=match.offset).lines
