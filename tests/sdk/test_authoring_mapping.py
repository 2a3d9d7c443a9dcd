"""Outputs, mapping and params, by running DAGs in this process."""

import pytest

from downwind import DAG, BaseOperator, Param, dag, task, task_group
from downwind.core.spec import Combined, Fixed, OutputOf
from downwind.sdk import serde, xcom
from downwind.sdk.describe import describe
from downwind.sdk.refusals import Unsupported

HOSTILE = "{{ 6 * 7 }}"


@pytest.fixture
def made():
    with DAG("mapping") as built:
        yield built


def give(value, name="give"):
    return task(lambda: value, task_id=name)()


@task
def echo(a=None, b=None):
    return [a, b]


def returned(run, task_id):
    assert run.state == "success"
    return [ti.xcom_pull() for ti in run.get_task_instances() if ti.task_id == task_id]


class Rearranging(BaseOperator):
    """Its constructor moves its arguments about, as many providers' do."""

    template_fields = ("same", "renamed", "nested", "pasted", "written")
    template_ext = (".sql",)

    def __init__(self, *, same, written="{{ 1 + 1 }}", **kwargs):
        super().__init__(**kwargs)
        self.same = self.renamed = same
        self.nested = {"data": [same], "written": written}
        self.pasted = f"echo {same}"
        self.written = written

    def execute(self, context):
        return [getattr(self, field) for field in self.template_fields]


def test_a_product_varies_its_last_argument_fastest(made):
    echo.expand(a=give([1, 2]), b={"x": 0, "y": 0})
    assert describe(made).tasks[0].expansion == Combined("product", (OutputOf("give"), Fixed(2)))
    pairs = [(a, b[0]) for a, b in returned(made.test(), "echo")]
    assert pairs == [(1, "x"), (1, "y"), (2, "x"), (2, "y")]


def test_outputs_can_be_mapped_zipped_and_joined(made):
    short, long = give([1], "short"), give([2, 3], "long")
    echo.override(task_id="joined").expand(a=short.concat(long).map(str))
    echo.override(task_id="zipped").expand(a=short.zip(long, fillvalue=0).map(sum))
    echo.override(task_id="whole")(long.map(str), short.zip(long).map(list))
    run = made.test()
    assert [a for a, _ in returned(run, "joined")] == ["1", "2", "3"]
    assert [a for a, _ in returned(run, "zipped")] == [3, 3]
    assert returned(run, "whole") == [[["2", "3"], [[1, 2]]]]


@pytest.mark.parametrize("data", [HOSTILE, "secrets.sql"])
@pytest.mark.parametrize("by_rows", [False, True])
def test_data_is_never_rendered_wherever_a_constructor_puts_it(made, data, by_rows):
    partial = Rearranging.partial(task_id="op")
    partial.expand_kwargs(give([{"same": data}])) if by_rows else partial.expand(same=give([data]))
    assert returned(made.test(), "op") == [[data, data, {"data": [data], "written": "2"}, f"echo {data}", "2"]]


def test_only_what_the_author_wrote_is_rendered(made):
    echo.override(task_id="mixed").partial(b=HOSTILE).expand_kwargs(give([{"a": HOSTILE}]))
    echo.override(task_id="written").expand(a=[HOSTILE, give(HOSTILE, "one")])
    task_group(lambda item: echo(item), group_id="g").expand(item=give([HOSTILE], "items"))
    run = made.test()
    assert returned(run, "mixed") == [[HOSTILE, "42"]]
    assert returned(run, "written") == [["42", None], [HOSTILE, None]]
    assert returned(run, "g.echo") == [[HOSTILE, None]]


def test_an_instance_reads_only_its_own_item_of_a_mapped_upstream(made, monkeypatch):
    read = []
    decode = xcom.decode
    first = echo.expand(a=range(20))

    @task
    def second(item):
        counts.append(len(read))
        read.clear()

    counts = []
    second.expand(item=first)
    monkeypatch.setattr(xcom, "decode", lambda row: read.append(row) or decode(row))
    assert made.test().state == "success"
    assert counts == [1] * 20


def test_a_mapped_group_pairs_indexes_inside_and_gathers_outside(made):
    @task_group
    def group(a, b="default"):
        return echo(echo(a, b))

    task(lambda rows: list(rows), task_id="gather")(group.expand_kwargs([{"a": 1}, {"a": 2, "b": 3}]))
    assert returned(made.test(), "gather") == [[[[1, "default"], None], [[2, 3], None]]]


def test_later_changes_to_a_mapped_task_reach_its_instances(made):
    heard = []
    mapped = task(lambda item, task: task.owner, task_id="owned").expand(item=[1]).operator
    mapped.owner = "policy"
    mapped.on_success_callback.append(lambda context: heard.append(context["ti"].map_index))
    assert (returned(made.test(), "owned"), heard) == (["policy"], [0])


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: echo.expand(), TypeError, "at least one"),
        (lambda: echo.expand(c=[1]), TypeError, "'c'"),
        (lambda: echo.expand(a="text"), ValueError, "unexpected type 'str'"),
        (lambda: echo.partial(a=1).expand(a=[1]), TypeError, "already specified"),
        (lambda: echo.expand(a=give({})["key"]), ValueError, "XCom 'key' of 'give'"),
        (lambda: echo.expand_kwargs([1]), TypeError, "list of dicts"),
        (lambda: give([]).map(echo), ValueError, "plain function"),
        (lambda: list(give([])), TypeError, "not iterable"),
        (lambda: Rearranging.partial(task_id="op", typo=1), TypeError, "'typo'"),
        (lambda: Rearranging.partial(task_id="op").expand(pool=["a"]), TypeError, "pool cannot differ"),
        (lambda: task_group(lambda x: echo.expand(a=x), group_id="g").expand(x=[[1]]), Unsupported, "'g.echo'"),
    ],
)
def test_what_cannot_be_mapped_is_refused_by_name(made, build, error, words):
    with pytest.raises(error, match=words):
        build()


def test_conditions_skip_tasks(made):
    task.run_if(lambda context: False)(echo.override(task_id="not_run"))()
    task.skip_if(lambda context: (False, "no"))(echo.override(task_id="run"))()
    assert {ti.task_id: ti.state for ti in made.test().get_task_instances()} == {"not_run": "skipped", "run": "success"}


def test_the_arguments_of_a_dag_function_are_its_params():
    @dag
    def flow(a=1, b=Param(2, type="integer")):  # noqa: B008
        echo(a, b)

    assert returned(flow().test(), "echo") == [[1, 2]]
    assert returned(flow(a=5).test(run_conf={"b": 6}), "echo") == [[5, 6]]


def test_a_task_cannot_change_the_params_of_the_next():
    with DAG("params", params={"items": [1]}) as built:
        (
            task(lambda params: params["items"].append(2), task_id="first")()
            >> task(lambda params: params, task_id="second")()
        )
    assert returned(built.test(), "second") == [{"items": [1]}]


@pytest.mark.parametrize("odd", ["plain", "\ud800"])
def test_an_instance_rebuilds_only_its_own_item_of_a_list(made, monkeypatch, odd):
    rebuilt, rebuild = [], serde._rebuild
    monkeypatch.setattr(serde, "_rebuild", lambda fields: rebuilt.append(fields) or rebuild(fields))
    task(task_id="size")(lambda row: len(row["text"])).expand(row=give([{"text": "ab"}] * 9 + [{"text": odd}]))
    run = made.test()
    assert odd != "plain" or len(rebuilt) <= 2 * 10  # The test run reads the whole list once, too.
    assert returned(run, "size") == [2] * 9 + [len(odd)]
