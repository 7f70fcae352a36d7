"""A seeded table with a column of each kind of value, and the roads by which it can reach a model."""

import csv
import datetime as dt
import random
import struct
import uuid
import zoneinfo
from decimal import Decimal

import jpype
import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file

from mxbridge._jvm import java_class

ROWS = 60
PARIS = zoneinfo.ZoneInfo("Europe/Paris")
TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "double": pa.float64(),
    "single": pa.float32(),
    "decimal": pa.decimal128(38, 10),
    "money": pa.decimal128(9, 2),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "moment": pa.timestamp("us"),
    "zoned": pa.timestamp("us", "Europe/Paris"),
    "uuid": pa.binary(16),
}
FRACTIONAL = ("double", "single", "decimal", "money")


def random_columns(seed):
    """Python's own objects, with a tenth of them None."""
    chance = random.Random(seed)

    def moment():
        day = dt.datetime(1971, 1, 1) + dt.timedelta(days=chance.randrange(24_000))
        return day + chance.randrange(1000) * dt.timedelta(seconds=chance.choice([0, 60, 1, 0.001, 1e-6]))

    def double():
        any_bits = struct.unpack("d", chance.randbytes(8))[0]
        rounded = round(chance.uniform(-9, 9), chance.randrange(5)) * 10.0 ** chance.randint(-8, 25)
        return chance.choice([any_bits, rounded, rounded, 2.0 ** chance.randint(-60, 70), -0.0, np.inf, np.nan])

    words = ["007", "1e3", "1.10", "1.1", "Zürich", "Graz, Süd", 'a "b"', "一二三", "NA", "x", "12:30", "+1"]
    makers = {
        "text": lambda: chance.choice(words) + chance.choice(["", "", "z"]),
        "integer": lambda: chance.choice([chance.randrange(-9, 9), chance.getrandbits(64) - 2**63]),
        "double": double,
        "single": lambda: float(np.float32(round(chance.uniform(-9, 9), 3) * 10.0 ** chance.randint(-8, 5))),
        "decimal": lambda: Decimal(chance.randrange(-3, 9) * 10 ** chance.randrange(25)).scaleb(-10),
        "money": lambda: Decimal(chance.randrange(-99, 999) * 5).scaleb(-2),
        "boolean": lambda: chance.random() < 0.5,
        "date": lambda: moment().date(),
        "time": lambda: moment().time(),
        "moment": moment,
        "zoned": lambda: moment().replace(tzinfo=dt.timezone.utc).astimezone(PARIS),
        "uuid": lambda: uuid.UUID(int=chance.getrandbits(128), version=4),
    }
    columns = {name: [make() if chance.random() < 0.9 else None for _ in range(ROWS)] for name, make in makers.items()}
    columns["single"] = [value if value is None else np.float32(value) for value in columns["single"]]
    return {**columns, "y": [chance.random() for _ in range(ROWS)]}


def arrow_table(columns):
    stored = {**columns, "uuid": [value and value.bytes for value in columns["uuid"]]}
    return pa.table({name: pa.array(values, TYPES.get(name)) for name, values in stored.items()})


def with_uuids_as_text(columns):
    """For the programs that write no bytes into CSV."""
    texts = pa.array([value and str(value) for value in columns["uuid"]], pa.string())
    return arrow_table(columns).set_column(list(columns).index("uuid"), "uuid", texts)


def write_with_csv_module(columns, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def java_maps(columns):
    def parsed(kind):
        return lambda value: java_class(f"java.time.{kind}").parse(value.isoformat())

    def decimal(value):
        return java_class("java.math.BigDecimal")(str(value))

    boxes = {
        "text": jpype.JString,
        "integer": jpype.JLong,
        "double": jpype.JDouble,
        "single": jpype.JFloat,
        "decimal": decimal,
        "money": decimal,
        "boolean": jpype.JBoolean,
        "date": parsed("LocalDate"),
        "time": parsed("LocalTime"),
        "moment": parsed("LocalDateTime"),
        "zoned": lambda value: java_class("java.time.ZonedDateTime").parse(f"{value.isoformat()}[Europe/Paris]"),
        "uuid": lambda value: java_class("java.util.UUID").fromString(str(value)),
    }
    maps = java_class("java.util.ArrayList")([java_class("java.util.HashMap")() for _ in range(ROWS)])
    for name, box in boxes.items():
        for row, value in zip(maps, columns[name], strict=True):
            row.put(name, None if value is None else box(value))
    return maps


def keys_in(path):
    return set(load_file(path)["linear/keys"].tolist())


def count_features(columns):
    """How many different values there are, by Python's own equality, and one for the bias."""
    return 1 + sum(len({value for value in columns[name] if value is not None and value == value}) for name in TYPES)
