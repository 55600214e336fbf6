"""Every column type of pandas, Arrow and polars, each with a strategy for its values."""

import datetime as dt
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from tests.support.cells import is_gap, values_of

LIBRARIES = ["pandas", "Arrow", "polars"]


@dataclass(frozen=True)
class ColumnType:
    #: Makes the library's own column from Python values, where None is a gap.
    build: Callable
    #: Different values, the awkward ones first.
    examples: list
    values: st.SearchStrategy
    takes_gaps: bool = True

    def cells(self, levels, gaps=True):
        """The example that each level numbers. The level after the last is a gap."""
        cells = [*self.examples, *([None] if gaps and self.takes_gaps else [])]
        return [cells[level % len(cells)] for level in levels]

    def of(self, levels, gaps=True):
        return self.build(self.cells(levels, gaps))


def table_with(columns):
    """A table of the library that its last column belongs to."""
    *_, last = columns.values()
    if isinstance(last, pl.Series):
        return pl.DataFrame(columns)
    return pd.DataFrame(columns) if isinstance(last, pd.Series) else pa.table(columns)


def _integers(name):
    info = np.iinfo(name)
    return [int(info.max), int(info.min), 7], st.integers(int(info.min), int(info.max))


def _floats(width):
    examples = np.array([0.1, -1234.5, 1 / 3], f"float{width}").tolist()
    return examples, st.floats(width=width, allow_nan=False)


def _ticks(unit):
    """Counts of a time unit, the first of which needs all of the unit's precision."""
    second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
    examples = [1_730_611_801 * second - 1, -86_400 * second, 1_720_000_000 * second]
    return examples, st.integers(-(10**9) * second, 4 * 10**9 * second)


def _ticks_of_a_day(unit):
    day = 86_400 * {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
    return [day - 1, 0, day // 2], st.integers(0, day - 1)


def _decimals(digits, places):
    most = 10**digits - 1
    examples = [Decimal(f"{n}e-{places}") for n in (most, 110, -5)]
    return examples, st.integers(-most, most).map(lambda n: Decimal(f"{n}e-{places}"))


def _only(*examples):
    return list(examples), st.sampled_from(examples)


_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_UNITS = ["s", "ms", "us", "ns"]
_ZONES = [None, "UTC", "America/New_York", "+05:30"]
_TRUTHS = _only(True, False)
_TEXTS = (
    ["=1+1", ' São "Paulo",\r\n_x0041_\x07 ', "007"],
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8),
)
_WORDS = _only("north", "@south", "1.10")
_BYTES = [b"\xff\x00\x01", b"abc", b"=1\n"], st.binary(min_size=3, max_size=3)
_DATES = [dt.date(2024, 2, 29), dt.date(1850, 1, 2), dt.date(9999, 12, 31)], st.dates()
_CLOCKS = [dt.time(23, 59, 59, 999_999), dt.time(0), dt.time(12, 30)], st.times()
_UUIDS = [uuid.UUID(int=n) for n in (2**128 - 1, 0, 12345)], st.uuids()
_LISTS = [[2**53 + 1, None], [], [1, 2, 3]], st.lists(st.none() | _integers("int64")[1], max_size=3)
_PAIRS = _only([0.5, 1.5], [2.0, -1.0], [0.1, 0.2])
_TAGS = _only(["a", "b"], [], ["=c"])
_RECORDS = _only({"n": 2**53 + 1, "s": "a"}, {"n": None, "s": "b"}, {"n": 3, "s": None})
_INTERVALS = _only(pd.Interval(0, 30), pd.Interval(30, 60), pd.Interval(60, 90))
_PERIODS = _only(*pd.period_range("2024-11", periods=3, freq="M"))
_STAMPS = _only(*pd.to_datetime(["2024-11-03 06:30", "2024-07-01 12:00", "1969-01-01 00:00"]))
_SPANS = _only(dt.timedelta(days=-1, seconds=5), dt.timedelta(0), dt.timedelta(400, 0, 1))
_COMPLEX = _only(1.5 + 2j, -1j, 3 + 0j)


def _arrow(kind):
    return lambda values: pa.array(values, kind)


def _halves(values):
    gaps = np.array([value is None for value in values])
    return pa.array(np.array(values, np.float16), mask=gaps)


def _extension(kind, stored=lambda value: value):
    def build(values):
        cells = [None if value is None else stored(value) for value in values]
        return pa.ExtensionArray.from_storage(kind, pa.array(cells, kind.storage_type))

    return build


def _arrow_types():
    plain = {
        pa.bool_(): _TRUTHS,
        **{pa.type_for_alias(name): _integers(name) for name in _INTEGERS},
        pa.float32(): _floats(32),
        pa.float64(): _floats(64),
        pa.decimal128(6, 2): _decimals(5, 2),
        pa.decimal128(38, 9): _decimals(38, 9),
        pa.decimal256(60, 2): _decimals(60, 2),
        **dict.fromkeys([pa.date32(), pa.date64()], _DATES),
        **{pa.time32(unit): _ticks_of_a_day(unit) for unit in ("s", "ms")},
        **{pa.time64(unit): _ticks_of_a_day(unit) for unit in ("us", "ns")},
        **{pa.duration(unit): _ticks(unit) for unit in _UNITS},
        **{pa.timestamp(u, zone): _ticks(u) for u, zone in zip(_UNITS, _ZONES, strict=True)},
        **{pa.timestamp(u, zone): _ticks(u) for u, zone in zip(_UNITS, _ZONES[::-1], strict=True)},
        **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], _TEXTS),
        **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(3)], _BYTES),
        pa.dictionary(pa.int8(), pa.string()): _WORDS,
        pa.dictionary(pa.int32(), pa.int64()): _only(2**53 + 1, 0, -7),
        pa.null(): _only(None),
        **dict.fromkeys([pa.list_(pa.int64()), pa.large_list(pa.int64())], _LISTS),
        pa.list_view(pa.int64()): _LISTS,
        pa.list_(pa.string()): _TAGS,
        pa.list_(pa.float64(), 2): _PAIRS,
        pa.struct([("n", pa.int64()), ("s", pa.string())]): _RECORDS,
        pa.map_(pa.string(), pa.int64()): _only([("a", 2**53 + 1), ("b", None)], [], [("c", 3)]),
        pa.month_day_nano_interval(): _only(*map(pa.MonthDayNano, [(1, 2, 3), (0, 0, 0)])),
    }
    found = {str(kind): ColumnType(_arrow(kind), *values) for kind, values in plain.items()}
    found["float16"] = ColumnType(_halves, *_floats(16))
    found["run_end_encoded"] = ColumnType(
        _arrow(pa.run_end_encoded(pa.int32(), pa.utf8())), *_WORDS
    )
    found["tensor"] = ColumnType(_extension(pa.fixed_shape_tensor(pa.float64(), [2])), *_PAIRS)
    if hasattr(pa, "json_"):  # These came with pyarrow 18 and 19.
        found["uuid"] = ColumnType(_extension(pa.uuid(), lambda value: value.bytes), *_UUIDS)
        found["json"] = ColumnType(_extension(pa.json_()), *_only('{"a": 1}', "[]", '"b"'))
        found["bool8"] = ColumnType(_extension(pa.bool8(), int), *_TRUTHS)
        found["decimal32"] = ColumnType(_arrow(pa.decimal32(6, 2)), *_decimals(5, 2))
    return found


def _pandas(dtype):
    return lambda values: pd.Series(values, dtype=dtype)


def _categories(examples, ordered=False):
    """In an order of their own, which is not the sorted one."""
    return _pandas(pd.CategoricalDtype(pd.Index(examples[::-1]), ordered))


def _from_arrow(kind):
    return lambda values: pa.array(values, kind).to_pandas()


def _backed_by(build):
    return lambda values: pd.Series(pd.arrays.ArrowExtensionArray(build(values)))


def _pandas_types():
    whole = {"bool": _TRUTHS, **{name: _integers(name) for name in _INTEGERS}}
    whole |= {"complex128": _COMPLEX, "Sparse[int64]": _only(0, 5, 2**53 + 1)}
    whole |= {"Sparse[bool]": _TRUTHS, "interval[int64, right]": _INTERVALS}
    found = {name: ColumnType(_pandas(name), *values, False) for name, values in whole.items()}
    with_gaps = {
        **{f"float{width}": _floats(width) for width in (16, 32, 64)},
        **{name.title().replace("Ui", "UI"): _integers(name) for name in _INTEGERS},
        **{f"Float{width}": _floats(width) for width in (32, 64)},
        **dict.fromkeys(["string[python]", "string[pyarrow]"], _TEXTS),
        "boolean": _TRUTHS,
        "Sparse[float64]": _floats(64),
        "period[M]": _PERIODS,
        "period[W]": _only(*pd.period_range("2024-11-04", periods=3, freq="W")),
        "interval[float64, left]": _only(*pd.interval_range(0.1, periods=3, closed="left")),
        "interval[datetime64[ns], right]": _only(*pd.interval_range(_STAMPS[0][0], periods=3)),
    }
    found |= {name: ColumnType(_pandas(name), *values) for name, values in with_gaps.items()}
    found["inferred text"] = ColumnType(_pandas(None), *_TEXTS)
    for unit, zone in zip(_UNITS, _ZONES[::-1], strict=True):
        for kind in (pa.timestamp(unit), pa.timestamp(unit, zone), pa.duration(unit)):
            found[str(kind)] = ColumnType(_from_arrow(kind), *_ticks(unit))
    categories = {
        "text": _WORDS,
        "integers": _only(1, 2**53 + 1, 5),
        "floats": _only(0.1, 2.5, float("inf")),
        "truths": _TRUTHS,
        "intervals": _INTERVALS,
        "periods": _PERIODS,
        "times": _STAMPS,
        "zoned times": _only(*(time.tz_localize("Europe/Oslo") for time in _STAMPS[0])),
        "durations": _SPANS,
        "dates": _only(*_DATES[0]),
        "numbers and text": _only(1, "1+", 2.5),
    }
    for name, values in categories.items():
        found[f"categories of {name}"] = ColumnType(_categories(values[0], name != "text"), *values)
    offsets = [dt.timezone(dt.timedelta(hours=hours)) for hours in (1, 2, -5)]
    objects = {
        "text": _TEXTS,
        "truths": _TRUTHS,
        "integers": _integers("int64"),
        "huge integers": ([10**30 + 1, -1, 2**64], st.integers(-(10**40), 10**40)),
        "floats": _floats(64),
        "integers and floats": _only(2**53 + 1, 0.5, 3),
        "decimals": _only(Decimal("1.10"), Decimal("12345678901234567890.123"), Decimal(5)),
        "bytes": _BYTES,
        "dates": _DATES,
        "clock times": _CLOCKS,
        "datetimes": _only(dt.datetime(1500, 1, 2, 3), dt.datetime(2024, 1, 1, 0, 0, 0, 1)),
        "own offsets": _only(*(dt.datetime(2024, 5, 1, 9, tzinfo=zone) for zone in offsets)),
        "timedeltas": _SPANS,
        "uuids": _UUIDS,
        "intervals": _INTERVALS,
        "periods": _PERIODS,
        "complex numbers": _COMPLEX,
        "lists": _LISTS,
        "tags": _TAGS,
        "tuples": _only(("a", 1), ("b", 2), ()),
        "sets": _only({"a", "b"}, set(), {"c"}),
        "dicts": _only({"a": 1}, {"b": "text"}, {}),
        "numbers and text": _only(1, "1", 2.5),
    }
    found |= {f"object {name}": ColumnType(_pandas(object), *own) for name, own in objects.items()}
    return found | {
        f"Arrow-backed {name}": ColumnType(_backed_by(own.build), own.examples, own.values)
        for name, own in _arrow_types().items()
        # pandas cannot so much as select a row of these.
        if not any(word in name for word in ("view", "run_end"))
    }


def _polars_types():
    def cast(dtype, stored=None):
        return lambda values: pl.Series(values, dtype=stored or dtype).cast(dtype)

    found = {
        pl.Boolean: _TRUTHS,
        **{getattr(pl, name.title().replace("Ui", "UI")): _integers(name) for name in _INTEGERS},
        pl.Int128: ([2**100, -1, 7], st.integers(-(10**37), 10**37)),
        pl.Float16: _floats(16),
        pl.Float32: _floats(32),
        pl.Float64: _floats(64),
        pl.Decimal(38, 9): _decimals(38, 9),
        pl.String: _TEXTS,
        pl.Binary: _BYTES,
        pl.Categorical: _WORDS,
        pl.Enum(_WORDS[0]): _WORDS,
        pl.Date: _DATES,
        pl.Time: _CLOCKS,
        pl.Null: _only(None),
        pl.List(pl.Int64): _LISTS,
        pl.List(pl.String): _TAGS,
        pl.Array(pl.Float64, 2): _PAIRS,
        pl.Struct({"n": pl.Int64, "s": pl.String}): _RECORDS,
    }
    types = {str(dtype): ColumnType(cast(dtype), *values) for dtype, values in found.items()}
    for unit, zone in zip(_UNITS[1:], _ZONES, strict=False):
        for dtype in (pl.Datetime(unit, zone), pl.Duration(unit)):
            types[str(dtype)] = ColumnType(cast(dtype, pl.Int64), *_ticks(unit))
    types["Object"] = ColumnType(lambda values: pl.Series(values, dtype=pl.Object), *_UUIDS)
    return types


COLUMN_TYPES = {
    f"{library} {name}": own
    for library, types in [
        ("pandas", _pandas_types()),
        ("Arrow", _arrow_types()),
        ("polars", _polars_types()),
    ]
    for name, own in types.items()
}


def types_of(library):
    return {name: own for name, own in COLUMN_TYPES.items() if name.startswith(library)}


def table_of_every_type(library, x, features=False, **more):
    """The numbers `x`, any `more` columns, and beside them a column of each of a library's types.

    Among `features`, a vector has no gaps, since those are refused.
    """
    random, columns = np.random.default_rng(0), {"x": x, **more}
    for name, own in types_of(library).items():
        gaps = not (features and own.examples == _PAIRS[0])
        columns[name] = own.of(random.integers(12, size=len(x)), gaps)
    return table_with(columns)


def model_of_every_cell():
    """A model whose prediction moves with the value and the kind of value in any cell."""
    encode = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(FunctionTransformer(_spelt_cells), encode, LogisticRegression(C=0.1))


def _spelt_cells(table):
    names = table.column_names if isinstance(table, pa.Table) else table.columns
    return np.array([[*map(_spelt, values_of(table[name]))] for name in names[1:]]).T


def _spelt(value):
    """Equal for what libraries hand over differently, such as 1 and 1.0, or a list and an array."""
    if is_gap(value):
        return "gap"
    if isinstance(value, dict):
        return repr({key: _spelt(item) for key, item in value.items()})
    if isinstance(value, list | tuple | set | np.ndarray):
        return repr(sorted(map(_spelt, value)))
    if isinstance(value, Decimal):
        return f"{float(value):.6g}"
    if isinstance(value, dt.time | dt.timedelta):
        return repr(pd.Timedelta(str(value)))
    if isinstance(value, int | float | np.integer | np.floating | np.bool_):
        number = value.item() if isinstance(value, np.generic) else value
        return repr(int(number) if float(number).is_integer() else number)
    return f"{isinstance(value, str)} {value}"
