"""Seeded nonsense: JSON that has the shape of a type but awkward values, and bytes that were once JSON."""

import json
import os
from functools import cache

from msgspec import inspect

from downwind.core import wire

SEED = int(os.environ.get("FUZZ_SEED", "0"))

TEXTS = ["", "a", "b", "return_value", "\0", "../..", "/", "é\n", "{", "null", "x" * 3000]
NUMBERS = [0, 1, 2, -1, 2**20 + 1, 2**31, 2**63, -(2**63), 10**30]
MOMENTS = [
    *("2024-01-01T00:00:00Z", "2024-01-01T00:00:00", "2999-01-01T00:00:00+05:30"),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "9999-12-31T23:59:59Z"),
]
SPANS = ["P0D", "PT1S", "-P1D", "P999999999D", "-P999999999D"]
ANYTHING = [None, 1, 10**30, 1e308, "\0", [], {"\0": [{}]}, {"__classname__": "a.B", "__version__": 1}]
SPLINTERS = [*(bytes([byte]) for byte in b'\xff\0\n"\\{},'), b"\\ud800", b"1e999", b"null", b"9" * 5000, b"[" * 2000]

_type_info = cache(inspect.type_info)


def shaped(kind, random):
    return _value(_type_info(kind), random, 0)


def any_(kind, random):
    """A value that a worker would pass on."""
    while True:
        try:
            return wire.decode(json.dumps(shaped(kind, random)), kind)
        except ValueError:
            continue


def _value(info, random, depth):
    def some(item):
        return [_value(item, random, depth + 1) for _ in range(random.randrange(3) if depth < 5 else 0)]

    match info:
        case inspect.UnionType():
            return _value(random.choice(info.types), random, depth)
        case inspect.StructType(array_like=True):
            return [_value(field.type, random, depth + 1) for field in info.fields]
        case inspect.StructType():
            chosen = [field for field in info.fields if field.required or random.random() < 0.5]
            fields = {field.encode_name: _value(field.type, random, depth + 1) for field in chosen}
            return fields | ({info.tag_field: info.tag} if info.tag else {})
        case inspect.DictType():
            return dict(zip(some(info.key_type), some(info.value_type), strict=False))
        case inspect.CollectionType():
            return some(info.item_type)
        case inspect.TupleType():
            return [_value(item, random, depth + 1) for item in info.item_types]
        case inspect.EnumType():
            return random.choice(list(info.cls)).value
        case inspect.LiteralType():
            return random.choice(info.values)
    return random.choice(_PLAIN.get(type(info), ANYTHING))


_PLAIN = {
    inspect.StrType: TEXTS,
    inspect.IntType: NUMBERS,
    inspect.FloatType: [0, -1, 0.5, 1.7e308],
    inspect.BoolType: [False, True],
    inspect.NoneType: [None],
    inspect.DateTimeType: MOMENTS,
    inspect.TimeDeltaType: SPANS,
}


def damaged(value, random):
    data = bytearray(json.dumps(value).encode())
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(data) + 1)
        data[start : start + random.randrange(4)] = random.choice(SPLINTERS)
    return bytes(data)
