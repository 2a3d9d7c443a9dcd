import pathlib
from collections import namedtuple
from datetime import UTC, datetime
from types import SimpleNamespace

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downwind import DAG, BaseOperator
from downwind.sdk import macros, masking, rendered
from downwind.sdk.lazy import Lazy
from downwind.sdk.templates import environment, literal, render_text


class Holder(BaseOperator):
    template_fields = ("value",)
    template_ext = (".sql",)

    def __init__(self, value, **kwargs):
        super().__init__(task_id="holder", **kwargs)
        self.value = value


def render(value, context=None, **dag_arguments):
    holder = Holder(value, dag=DAG("templates", **dag_arguments))
    holder.render_template_fields(context or {"x": 1})
    return holder.value


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("1a{}[]' \n\r\x0b\u2028"), st.booleans())
def test_the_short_cut_for_plain_text_gives_what_jinja_gives(text, native):
    text = text.replace("{{", "{ {").replace("{{", "{ {")
    env = environment(native=native)
    try:
        expected = env.from_string(text).render()
    except TypeError:  # Native rendering of text such as `{[]}`.
        return
    assert render_text(text, {}, env) == expected


def test_containers_and_nested_objects_are_rendered():
    pair = namedtuple("Pair", "a b")
    nested = SimpleNamespace(template_fields=("text", "again"), text="{{ x }}")
    nested.again = nested
    path = pathlib.Path("{{ x }}")
    value = {"{{ x }}": [pair("{{ x }}", {"{{ x + 1 }}"}), literal("{{ x }}.sql"), path, nested]}
    assert render(value) == {"{{ x }}": [pair("1", {"2"}), "{{ x }}.sql", path, nested]}
    assert nested.text == "1"


@pytest.mark.parametrize("native", [False, True])
def test_templates_are_sandboxed_and_strict(native):
    with pytest.raises(jinja2.exceptions.SecurityError):
        render("{{ x.__class__.__mro__ }}", render_template_as_native_obj=native)
    with pytest.raises(jinja2.UndefinedError, match="absent"):
        render("a {{ absent }}", render_template_as_native_obj=native)


def test_native_rendering_gives_values():
    assert render(["{{ [x] }}", "12", "{{ x }} a"], render_template_as_native_obj=True) == [[1], 12, "1 a"]


def test_a_template_file_is_found_or_the_remedy_is_named(tmp_path):
    (tmp_path / "a.sql").write_text("\ufeffselect {{ x }}", "utf-8")
    assert render("a.sql", template_searchpath=str(tmp_path)) == "select 1"
    with pytest.raises(jinja2.TemplateNotFound, match="literal"):
        render("b.sql")


def test_one_dags_filters_never_reach_anothers_templates():
    assert render("{{ 'a' | upper }}") == "A"
    assert render("{{ 'a' | upper }}", user_defined_filters={"upper": lambda text: "mine"}) == "mine"
    assert (
        render("<< x >>", jinja_environment_kwargs={"variable_start_string": "<<", "variable_end_string": ">>"}) == "1"
    )


def test_macros_filters_and_lazy_keys():
    context = {
        "macros": macros,
        "at": datetime(2024, 1, 31, 6, tzinfo=UTC),
        "no": Lazy(lambda: None),
        "un": Lazy(pytest.fail),
    }
    source = (
        "{{ macros.ds_add(at | ds, 1) }} {{ (at + macros.dateutil.relativedelta.relativedelta(months=1)) | ts_nodash }}"
    )
    assert render(source + " {{ no is none }}", context) == "2024-02-01 20240229T060000 True"


def test_rendered_fields_are_masked_json_of_bounded_size(monkeypatch):
    monkeypatch.setattr(rendered, "masker", masking.Masker())
    rendered.masker.add(["hunter2"])
    value = {1: ("pw=hunter2", {2}), "token": "abc", "odd": "\udc80", "at": datetime(2024, 1, 2), "f": len}
    assert rendered.rendered_fields(Holder(value)) == {
        "value": {
            "1": ["pw=***", [2]],
            "token": "***",
            "odd": "\\udc80",
            "at": "2024-01-02 00:00:00",
            "f": "<callable builtins.len>",
        }
    }
    for large in ("hunter2" * 5000, list(range(100_000))):
        shown = rendered.rendered_fields(Holder(large))["value"]
        assert shown.startswith("Truncated")
        assert len(shown) <= 4096
        assert "hun" not in shown
