"""The types that a column may have had when the model was trained, before a file lost them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from modelblame.arrays import Floats, Ints, spaced
from modelblame.data.cells.arrow import as_pandas_reads
from modelblame.data.cells.values import gap_of, is_compound, plain, with_gaps, workable
from modelblame.data.files.readers.cells import Hint, as_parsed
from modelblame.data.files.readers.text import GAPS, without
from modelblame.data.files.readers.times import as_times, with_own_offsets
from modelblame.data.tables.schema import as_categories
from modelblame.errors import InputError
from modelblame.pieces import mapped

#: Gives some rows of a column, read in one way.
Reading: TypeAlias = Callable[[Ints | slice], pd.Series]

_SAMPLE = 1000
# Times since 1973, in the milliseconds that pandas writes to JSON.
_EPOCH_MILLISECONDS = 1e11


def as_declared(cells: pd.Series, hint: Hint, exact: bool) -> pd.Series:
    """A column with what the model itself records of it: its categories and its kind of gap."""
    if is_compound(cells.dtype):
        return cells
    cells = cells if exact else as_pandas_reads(cells)
    if objects := {str(c): c for c in hint.categories if isinstance(plain(c), str) and c != str(c)}:
        cells = cells if exact else cells.astype(object).replace(objects)
    if hint.categories and not exact:
        cells = _like_categories(cells, hint)
    if hint.categorical and cells.dtype != "category":
        return as_categories(cells, pd.CategoricalDtype(pd.Index(hint.categories).dropna()))
    if hint.none_is_gap and not (exact and cells.hasnans):
        return with_gaps(cells, "None")
    return with_gaps(cells, "NaN") if cells.dtype == object and not exact else cells


def _like_categories(cells: pd.Series, hint: Hint) -> pd.Series:
    """Codes as text or as numbers, whichever the model knows. A folder's name holds either."""
    known = types.infer_dtype(pd.Series(hint.categories, dtype=object).dropna())
    if known == "string" and cells.dtype.kind in "iu":
        return cells.astype(object).map(str, na_action="ignore")
    are_numbers = known in ("integer", "floating", "mixed-integer-float")
    if are_numbers and types.infer_dtype(cells.iloc[spaced(len(cells), _SAMPLE)]) == "string":
        return cells if (parsed := as_parsed(cells)) is None else parsed
    return cells


def fits_single_precision(cells: pd.Series) -> bool:
    """Whether each number is the shortest spelling of a float32, as every short number is."""
    numbers = _some_numbers(cells)
    with np.errstate(over="ignore"):
        respelt = numbers.astype(np.float32).astype(str).astype(np.float64)
    return cells.dtype == np.float64 and bool((respelt == numbers).all())


def in_single_precision(cells: pd.Series) -> bool:
    """Whether numbers were written from float32: they fit it, and too many are long for chance."""
    if not fits_single_precision(cells):
        return False
    return (
        sum(float(f"{number:.7g}") != number for number in _some_numbers(cells) if number % 1) >= 20
    )


def _some_numbers(cells: pd.Series) -> Floats:
    numbers = cells.to_numpy(dtype=np.float64)[spaced(len(cells), _SAMPLE)]
    return np.unique(numbers[np.isfinite(numbers)])


def other_readings(cells: pd.Series, text: pd.Series | None) -> dict[str, Reading]:
    """Other ways to read a column, by name and likeliest first. `text` is a file's own cells."""
    if is_compound(cells.dtype):
        return {}
    cells = workable(cells)
    sample = cells.iloc[spaced(len(cells), _SAMPLE)].dropna()
    holds = types.infer_dtype(sample.astype(object) if cells.dtype == "category" else sample)
    readings: dict[str, Reading] = {}
    if cells.dtype == "category":
        readings["plain values"] = _of(cells, lambda c: c.astype(object).infer_objects())
    elif holds == "string":
        readings |= _of_text(cells, text)
    elif holds == "boolean" and cells.hasnans:
        readings["nullable booleans"] = _of(cells, lambda c: c.astype("boolean"))
        readings["ones and zeros"] = _of(cells, lambda c: with_gaps(c, "NaN").astype(float))
    elif cells.dtype.kind in "iuf":
        readings |= _of_numbers(cells, sample)
    if text is not None and holds != "string":
        as_typed = _of(text, lambda c: c.mask(c.str.strip().isin(GAPS)))
        if holds == "boolean" or _are_whole(sample):
            readings["text"] = as_typed
        elif holds == "floating" and 2 * sample.nunique() <= len(sample):  # Codes such as `1.10`.
            readings["text with its decimals"] = as_typed
    if holds in ("string", "boolean") and cells.hasnans and cells.dtype != "category":
        for gap in ("NaN", "None", "NA"):
            if cells.dtype != object or gap != gap_of(cells):
                readings[f"objects with {gap} for a gap"] = _of(cells, partial(with_gaps, gap=gap))
    return readings


def _of(cells: pd.Series, convert: Callable[[pd.Series], pd.Series] = lambda c: c) -> Reading:
    return lambda rows: convert(cells.iloc[rows])


def _are_whole(sample: pd.Series) -> bool:
    return len(sample) > 0 and sample.dtype.kind in "iuf" and not (sample % 1 != 0).any()


def _of_numbers(cells: pd.Series, sample: pd.Series) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    if cells.dtype.kind in "iu" and cells.hasnans:
        readings["floats"] = _of(cells, lambda c: c.astype(np.float64))
    elif _are_whole(sample) and cells.hasnans and _are_whole(cells.dropna()):
        with suppress(TypeError):  # They may be too large.
            cells.astype("Int64")
            readings["nullable integers"] = _of(cells, lambda c: c.astype("Int64"))
    if _are_whole(sample) and sample.between(_EPOCH_MILLISECONDS, 50 * _EPOCH_MILLISECONDS).all():
        readings["times"] = _of(cells, lambda c: pd.to_datetime(c, unit="ms", errors="coerce"))
    return readings


def _of_text(cells: pd.Series, text: pd.Series | None) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    with suppress(InputError):  # The error is reported later, if the model needs these dates.
        readings |= _of_times(cells)
    if (parsed := as_parsed(cells)) is not None:
        readings["numbers"] = _of(mapped(parsed))
    if text is not None and (cells.isin(GAPS).any() or cells.hasnans):
        readings["text with NA for a gap"] = _of(cells, lambda c: without(c, GAPS))
        readings["text with no gaps"] = _of(text)
    # A stray word among numbers must be refused, not made into categories.
    if cells.head(_SAMPLE).dropna().str.fullmatch(r"[-+\d.,]+").mean() < 0.5:
        readings["categories"] = _of(mapped(cells.astype("category")))
    return readings


def _of_times(cells: pd.Series) -> dict[str, Reading]:
    if (times := as_times(cells, str(cells.name), "training_data")) is None:
        return {}
    readings = {"times": _of(times := mapped(times))}
    if times.dt.tz is not None:
        readings["times in UTC"] = _of(times, lambda c: c.dt.tz_convert("UTC"))
        readings["times without a zone"] = _of(times, lambda c: c.dt.tz_convert(None))
        readings["times with their own offsets"] = _of(cells, with_own_offsets)
    readings["times in nanoseconds"] = _of(times, lambda c: c.dt.as_unit("ns"))
    readings["dates"] = _of(times, lambda c: c.dt.date)
    return readings


def telling_rows(frame: pd.DataFrame, most: int) -> Ints:
    """Up to `most` rows to test a model on: each column's gaps and unusual values first."""
    pool = spaced(len(frame), 100_000)
    chosen = []
    for _, cells in frame.items():
        gaps = np.flatnonzero(cells.isna())
        rare = [] if is_compound(cells.dtype) else _unusual(workable(cells.iloc[pool]).dropna())
        chosen.append([*gaps[:1], *rare, *gaps[spaced(len(gaps), 20)]])
    by_turns = dict.fromkeys(
        row for turn in zip_longest(*chosen) for row in turn if row is not None
    )
    unusual = np.array(list(by_turns)[: most // 2], dtype=np.intp)
    return np.union1d(unusual, spaced(len(frame), most - len(unusual)))


def _unusual(cells: pd.Series) -> list[Any]:
    if cells.empty:
        return []
    if cells.dtype.kind in "iufMm":
        return [cells.idxmin(), cells.idxmax()]
    try:
        codes = pd.factorize(cells)[0]
    except TypeError:  # Lists cannot be counted.
        return []
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    return list(cells.index[first[np.argsort(counts, kind="stable")[:10]]])
