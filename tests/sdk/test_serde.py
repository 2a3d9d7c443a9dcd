import dataclasses
import json
import math
import stat
import uuid
from collections import namedtuple
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import attrs
import numpy
import pendulum
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downwind.sdk import config, serde, spill

pytestmark = pytest.mark.usefixtures("sdk_home")


@dataclasses.dataclass
class Order:
    total: Decimal
    lines: int = dataclasses.field(init=False, default=0)


@attrs.define
class Parcel:
    _weight: int


class Customer(pydantic.BaseModel):
    since: date


class Money:
    __version__ = 2

    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return self.cents == other.cents

    def serialize(self):
        return {"cents": self.cents}

    @staticmethod
    def deserialize(data, version):
        assert version == 2
        return Money(data["cents"])


@pytest.mark.parametrize(
    "value",
    [
        Decimal("1.10"),
        Decimal("12345678901234567890.01"),
        (1, ("a", [2])),
        {1},
        frozenset({(1, 2)}),
        date(2024, 2, 29),
        datetime(2024, 1, 2, 3, 4, 5, 678901),
        datetime(2024, 11, 3, 1, 30, fold=1, tzinfo=ZoneInfo("America/Chicago")),
        pendulum.datetime(2024, 1, 2, tz="Europe/Paris"),
        pendulum.naive(2024, 1, 2),
        pendulum.date(2024, 1, 2),
        timedelta(days=2, microseconds=5),
        ZoneInfo("Asia/Tokyo"),
        uuid.UUID(int=7),
        numpy.int32(7),
        numpy.float64(0.1),
        math.inf,
        "nul \0, half a pair \udc80, é",
        2**80,
    ],
    ids=ascii,
)
def test_a_value_comes_back_exactly(value):
    assert repr(serde.loads(serde.dumps(value))) == repr(value)


@pytest.mark.parametrize("zone", [UTC, timezone(timedelta(hours=5, minutes=30))])
def test_a_fixed_offset_is_kept(zone):
    moment = datetime(2024, 1, 2, tzinfo=zone)
    assert serde.loads(serde.dumps(moment)).isoformat() == moment.isoformat()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.recursive(
        st.none() | st.integers() | st.text() | st.floats(allow_nan=False) | st.decimals(allow_nan=False) | st.dates(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(max_size=5), inner),
    )
)
def test_any_nesting_is_strict_json_and_comes_back(value):
    text = serde.dumps(value)
    json.loads(text, parse_constant=pytest.fail)
    assert serde.loads(text) == value == serde.deserialize(json.loads(text))


def test_the_envelope_is_airflows():
    point = namedtuple("Point", "x y")(1, 2)
    assert serde.serialize(point) == {"__classname__": "builtins.tuple", "__version__": 1, "__data__": [1, 2]}
    assert serde.loads('{"__classname__": "decimal.Decimal", "__version__": 1, "__data__": 1.1}') == Decimal("1.1")


def test_generation_2_loses_inner_tuples(monkeypatch):
    monkeypatch.setenv("DOWNWIND_AIRFLOW_GENERATION", "2")
    assert serde.loads(serde.dumps({"a": (1, 2), True: None})) == {"a": [1, 2], "true": None}
    assert serde.loads(serde.dumps((1, (2,)))) == (1, (2,))
    assert serde.loads(serde.dumps({"a": (1,)}, faithful=True)) == {"a": (1,)}


@pytest.mark.parametrize("value", [Order(Decimal("2.50")), Parcel(3), Customer(since=date(2020, 1, 1)), Money(5)])
def test_a_class_is_rebuilt_only_once_allowed(value, monkeypatch):
    text = serde.dumps(value)
    with pytest.raises(ImportError, match="allowed_deserialization_classes"):
        serde.loads(text)
    monkeypatch.setenv("AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES", f"{__name__}.*")
    config.reset()
    assert serde.loads(text) == value


def test_an_allowed_name_that_is_not_a_data_class_is_never_called(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES", "*")
    with pytest.raises(TypeError, match="cannot be rebuilt"):
        serde.deserialize(serde.envelope("os.mkdir", 0, {"path": str(tmp_path / "made")}))
    assert not (tmp_path / "made").exists()


def test_what_cannot_be_written_is_refused_by_name():
    with pytest.raises(TypeError, match=r"builtins\.object"):
        serde.dumps([object()])
    with pytest.raises(AttributeError, match="reserved"):
        serde.dumps({"inner": {"__classname__": "os.system"}})


def test_a_large_value_goes_to_a_private_file():
    small, large = "x" * 65536, "x" * 65537
    assert spill.store(small).text == small
    first, second = spill.store(large), spill.store(large)
    assert first.file != second.file
    assert not first.text
    assert stat.S_IMODE((config.settings().xcom_folder / first.file).stat().st_mode) == 0o600
    assert spill.load(first) == large


def test_a_large_value_goes_to_object_storage_where_that_is_set(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_PATH", f"file://{tmp_path}/bucket/xcom")
    monkeypatch.setenv("AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_COMPRESSION", "gzip")
    large = serde.dumps("x" * 100_000)
    stored = spill.store(large)
    [kept] = (tmp_path / "bucket/xcom").iterdir()
    assert stored.file is None
    assert kept.stat().st_size < 1000
    assert spill.load(stored) == large


PLAIN_DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats(allow_nan=False) | st.text(st.characters()),
    lambda items: st.lists(items, max_size=4) | st.dictionaries(st.text(max_size=3), items, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(PLAIN_DATA)
def test_either_encoder_writes_ascii_that_comes_back_exactly(value):
    text = serde.dumps(value, faithful=True)
    assert text.isascii() and "\0" not in text
    assert repr(serde.loads(text)) == repr(value)


def test_what_only_json_can_write_or_read():
    label, count, share = type("Label", (str,), {}), type("Count", (int,), {}), type("Share", (float,), {})
    assert serde.loads(serde.dumps([label("a"), count(1), share(0.5), "\ud800"])) == ["a", 1, 0.5, "\ud800"]
    assert math.isnan(serde.loads("NaN")) and math.isnan(serde.loads(serde.dumps([share("nan")]))[0])
