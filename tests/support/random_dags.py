"""DAGs of random shape, with mappings, trigger rules, retries and limits. Some tasks need the pool "small"."""

from datetime import timedelta

from downwind.core.spec import Combined, Fixed, GroupSpec, OutputOf, TriggerRule
from tests.support.table import dag, task


def random_length(draw, earlier):
    if not earlier or draw.random() < 0.3:
        return Fixed(draw.randrange(4)), ()
    source = draw.choice(earlier)
    if draw.random() < 0.3:
        return Combined(draw.choice(["product", "sum", "shortest"]), (OutputOf(source), Fixed(2))), (source,)
    return OutputOf(source), (source,)


def random_dag(draw, dag_id="dag", rules=tuple(TriggerRule), most_tasks=10, **options):
    tasks, groups, members_left = [], [], 0
    for number in range(draw.randint(1, most_tasks)):
        earlier = [other.task_id for other in tasks]
        upstream = set(draw.sample(earlier, min(len(earlier), draw.randrange(4))))
        fields = {}
        if not members_left and draw.random() < 0.15:
            length, sources = random_length(draw, earlier)
            groups.append(GroupSpec(group_id=f"g{number}", expansion=length))
            members_left = draw.randint(1, 3)
            upstream.update(sources)
        if members_left:
            members_left -= 1
            fields["group"] = groups[-1].group_id
        elif draw.random() < 0.2:
            fields["expansion"], sources = random_length(draw, earlier)
            upstream.update(sources)
        role = draw.choice([None] * 6 + ["is_setup", "is_teardown"]) if TriggerRule.ALWAYS in rules else None
        rule = TriggerRule.ALL_DONE_SETUP_SUCCESS if role == "is_teardown" else draw.choice(rules)
        tasks.append(
            task(
                f"t{number}",
                *sorted(upstream),
                trigger_rule=rule,
                is_noop=draw.random() < 0.15,
                retries=draw.randrange(3),
                retry_delay=timedelta(seconds=draw.randrange(3)),
                pool=draw.choice(["default_pool", "small"]),
                pool_slots=draw.choice([1, 1, 2]),
                priority_weight=draw.randrange(4),
                max_active_tis_per_dag=draw.choice([None, None, 1, 2]),
                **fields | ({role: True} if role else {}),
            )
        )
    return dag(*tasks, dag_id=dag_id, groups=tuple(groups), max_active_tasks=draw.randint(1, 5), **options)
