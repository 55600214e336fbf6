"""When two cells hold the same value. Conditions, ids, versions and duplicates all ask here.

- Numbers are equal if they agree to 11 digits, so a trip through a text file changes nothing.
  Whole numbers and decimals must agree in every digit, as they may be ids or money. A narrow float
  stands for every number that rounds to it: 0.1 as a float32 equals 0.1.
- Times are equal if they are the same instant, in any zone or unit. A time without a zone is in
  UTC. A date is the midnight that starts it.
- Texts are equal if they differ only in their Unicode form. "1.10" is not "1.1". Only beside a
  column of numbers, times or durations is a text read as one.
- Every kind of gap equals every other, and so does an empty text.
- Vectors are compared number by number, images by their files, and anything else as it is written.

How a column is stored, as categories, objects or Arrow, makes no difference.
"""

import json
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats, Mask, blocks
from modelblame.contract.spelling import read_number
from modelblame.data.cells import vectors
from modelblame.data.cells.images import images_in
from modelblame.data.cells.images.columns import with_images
from modelblame.data.cells.values import as_given, is_compound, plain
from modelblame.data.comparing import scalars
from modelblame.data.files.readers.numbers import LARGEST_EXACT_FLOAT
from modelblame.errors import InputError

#: The key of a gap.
GAP = np.float64(np.nan).view(np.uint64)
#: The share of their size by which two equal floats may differ.
TOLERANCE = 1e-11
_BLOCK_NUMBERS = 2**20
_ODD = np.uint64(0x9E3779B97F4A7C15)


def equal(one: pd.Series | Array, other: pd.Series | Array) -> Mask:
    """(n,): whether two columns of one length hold the same value, position by position."""
    columns = [pd.Series(cells, copy=False) for cells in (one, other)]
    if _are_floats(columns):
        first, second = _at_one_width(*columns)
        return _close(first, second)
    return np.asarray(np.equal(*keys(*columns)))


def keys(*columns: pd.Series) -> list[Array]:
    """For each column, a 64-bit key for each cell. Equal values have one key, in all the columns.

    Use them to join or group rows. They mean nothing beside the keys from another call, since
    what is equal depends on all the columns: "5" equals 5, but only if a column holds numbers.
    """
    if any(images_in(cells) is not None for cells in columns):
        return [_image_keys(cells) for cells in columns]
    if any(is_compound(cells.dtype) for cells in columns):
        return _vector_keys(columns)
    if all(scalars.is_numeric(cells) for cells in columns):
        return _number_keys(columns)
    codes, values = zip(*map(_distinct, columns), strict=True)
    return [np.append(own, GAP)[at] for own, at in zip(_value_keys(values), codes, strict=True)]


def combined(earlier: Array, more: Array) -> Array:
    """(rows,): keys that are equal where both of two columns' keys are."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(more) + earlier * _ODD))


def _at_one_width(*columns: pd.Series) -> list[Floats]:
    """Columns of numbers as float64, each rounded to the narrowest float type among them."""
    floats = [cells.to_numpy(np.float64, na_value=np.nan) for cells in columns]
    size = min(map(_float_size, columns, floats))
    if size == 8:
        return floats
    with np.errstate(over="ignore"):
        narrow = [own.astype(f"f{size}") for own in floats]
    # A number that is too large for the narrow type has not come from it.
    return [np.where(np.isinf(n), own, n) for n, own in zip(narrow, floats, strict=True)]


def _float_size(cells: pd.Series, floats: Floats) -> int:
    """The bytes of the floats that a column came from, even if they were widened since.

    A float32 0.1 widens to 0.10000000149011612, which has more digits than a float32 would show
    and yet fits one exactly. Hardly any other number does both.
    """
    if cells.dtype.kind != "f":
        return 8
    if (size := int(getattr(cells.dtype, "itemsize", 8))) < 8:
        return size
    with np.errstate(over="ignore"):
        for part in (floats[:100], floats):
            if not np.array_equal(part, part.astype(np.float32), equal_nan=True):
                return 8
    fractions = floats[np.isfinite(floats) & (floats != np.rint(floats))][:100]
    return 4 if any(float(str(np.float32(own))) != own for own in fractions) else 8


def _are_floats(columns: Sequence[pd.Series]) -> bool:
    return all(map(scalars.is_numeric, columns)) and any(c.dtype.kind == "f" for c in columns)


def _close(one: Floats, other: Floats, tolerance: float = TOLERANCE) -> Mask:
    same = one == other
    rest = np.flatnonzero(~same)
    one, other = one[rest], other[rest]
    with np.errstate(invalid="ignore", over="ignore"):
        near = np.abs(one - other) <= tolerance * np.minimum(np.abs(one), np.abs(other))
    near[near] = ~(_is_whole(one[near]) & _is_whole(other[near])) & np.isfinite(one[near])
    same[rest] = near | (np.isnan(one) & np.isnan(other))
    return np.asarray(same)


def _is_whole(floats: Floats) -> Mask:
    return np.asarray((floats == np.rint(floats)) & (np.abs(floats) <= LARGEST_EXACT_FLOAT))


def _number_keys(columns: Sequence[pd.Series]) -> list[Array]:
    if not _are_floats(columns):
        return [_integer_keys(cells) for cells in columns]
    floats = [own + 0.0 for own in _at_one_width(*columns)]  # Minus zero becomes zero.
    noisy, standard = _noise(np.concatenate(floats))
    for own in floats:
        if len(noisy):
            places = noisy.get_indexer(own)
            own[places >= 0] = standard[places[places >= 0]]
        own[np.isnan(own)] = np.nan  # NaN has many bit patterns.
    return [own.view(np.uint64) for own in floats]


def _noise(floats: Floats) -> tuple[pd.Index, Floats]:
    """The floats that are close to a smaller one, and for each the smallest that it equals.

    Rounding could not do this: two close floats may lie on either side of a step. So the floats
    are sorted, and each run of close neighbours is one value. A run may be so dense that its ends
    differ, as with timestamps in seconds. Such a run is cut again with a finer tolerance.
    """
    floats.sort()
    floats = floats[: np.searchsorted(floats, np.nan)]
    floats = floats[np.append(True, floats[1:] != floats[:-1])[: len(floats)]]
    noisy, standard = [floats[:0]], [floats[:0]]
    for tolerance in TOLERANCE / 10.0 ** np.arange(5):
        links = _close(floats[:-1], floats[1:], tolerance)
        if not links.any():
            break
        follows, leads = np.append(False, links), np.append(links, False)
        floats, follows = floats[follows | leads], follows[follows | leads]
        starts, run = np.flatnonzero(~follows), np.cumsum(~follows) - 1
        is_one_value = _close(floats[starts], np.maximum.reduceat(floats, starts))
        is_one_value &= np.bincount(run, _is_whole(floats)) < 2
        done = is_one_value[run]
        noisy.append(floats[done & follows])
        standard.append(floats[starts][run[done & follows]])
        floats = floats[~done]
    return pd.Index(np.concatenate(noisy)), np.concatenate(standard)


def _integer_keys(cells: pd.Series) -> Array:
    unsigned = cells.dtype.kind == "u"
    zero = False if cells.dtype.kind == "b" else 0
    found = cells.to_numpy(np.uint64 if unsigned else np.int64, na_value=zero).view(np.uint64)
    if unsigned:  # The largest have the bits of negative numbers.
        found = np.where(found >= 2**63, pd.util.hash_array(found), found)
    return np.where(cells.isna(), GAP, found) if cells.hasnans else found


def _distinct(cells: pd.Series) -> tuple[Array, pd.Series]:
    try:
        return scalars.distinct(cells)
    except TypeError:  # Lists and dictionaries cannot be hashed as they are.
        return scalars.distinct(cells.astype(object).map(_as_json, na_action="ignore"))


def _as_json(cell: Any) -> str:
    return json.dumps(plain(cell), sort_keys=True, ensure_ascii=False)


def _value_keys(columns: Sequence[pd.Series]) -> list[Array]:
    """For columns without gaps. What cannot be read as the others' kind is compared as text."""
    if all(map(scalars.is_numeric, columns)):
        return _number_keys(columns)
    kinds = {scalars.kind_of(values) for values in columns if len(values)}
    read: Callable[[pd.Series], pd.Series]
    keys_of: Callable[[Sequence[pd.Series]], list[Array]]
    if "number" in kinds and any(map(scalars.holds_floats, columns)):
        read, keys_of = scalars.as_floats, _number_keys
    elif "number" in kinds:
        read, keys_of = scalars.as_decimals, _decimal_keys
    elif "time" in kinds or (kinds and all(map(scalars.spell_times, columns))):
        read, keys_of = scalars.as_moments, _time_keys
    elif "duration" in kinds:
        read, keys_of = scalars.as_durations, _tick_keys
    else:
        return [_text_keys(values) for values in columns]
    typed, result = [read(values) for values in columns], []
    for values, own, found in zip(
        columns, typed, keys_of([t.dropna() for t in typed]), strict=True
    ):
        known, each = own.notna().to_numpy(), np.empty(len(values), np.uint64)
        each[known], each[~known] = found, _text_keys(values[~known])
        result.append(each)
    return result


def _decimal_keys(columns: Sequence[pd.Series]) -> list[Array]:
    codes = pd.factorize(np.concatenate([own.to_numpy(object) for own in columns]))[0]
    return np.split(codes.astype(np.uint64), np.cumsum([len(own) for own in columns])[:-1])


def _time_keys(columns: Sequence[pd.Series]) -> list[Array]:
    clocks = [times.dt.tz_localize(None) for times in columns]
    has_dates = any(times.dt.tz is None and len(times) for times in columns)
    if has_dates and all((clock == clock.dt.normalize()).all() for clock in clocks):
        return _tick_keys(clocks)
    return _tick_keys([t if t.dt.tz is None else t.dt.tz_convert(None) for t in columns])


def _tick_keys(columns: Sequence[pd.Series]) -> list[Array]:
    """Most files cannot hold nanoseconds, so those count only if every column has some."""
    ticks = [cells.to_numpy() for cells in columns]
    micro = [own.astype(f"{own.dtype.kind}8[us]") for own in ticks]
    finer = all((own != cut).any() for own, cut in zip(ticks, micro, strict=True))
    return [own.view(np.uint64) for own in (ticks if finer else micro)]


def _text_keys(values: pd.Series) -> Array:
    texts = np.array([canonical_text(value) for value in values.tolist()], dtype=object)
    return np.where(texts == "", GAP, pd.util.hash_array(texts, categorize=False))


def canonical_text(value: Any) -> str:
    """A value as it is written, in the composed Unicode form. 5.0 is written "5"."""
    if isinstance(value, float | Decimal) and (number := read_number(value)) is not None:
        return f"{number:f}".removesuffix(".0") if abs(number) < 10**20 else str(value)
    return unicodedata.normalize("NFC", str(value))


def _image_keys(cells: pd.Series) -> Array:
    if (images := images_in(with_images(cells.to_frame("cells"), "")["cells"])) is None:
        return keys(cells)[0]
    return np.where(images.isna(), GAP, images.hashes)


def _vector_keys(columns: Sequence[pd.Series]) -> list[Array]:
    try:
        packed = [vectors.packed(cells, "") for cells in columns if len(cells)]
    except InputError:
        return keys(*(as_given(cells.to_frame()).iloc[:, 0] for cells in columns))
    tables = [vectors.to_numbers(cells).reshape(len(cells), -1) for cells in packed]
    found = [np.zeros(len(table), np.uint64) for table in tables]
    width = max((table.shape[1] for table in tables), default=0)
    weights = pd.util.hash_array(np.arange(width)) | np.uint64(1)
    for block in blocks(width, _BLOCK_NUMBERS // max(1, *map(len, columns)) + 1):
        parts = [table[:, block] for table in tables]
        numbers = _number_keys([pd.Series(part.ravel()) for part in parts])
        for own, part, flat in zip(found, parts, numbers, strict=True):
            own += pd.util.hash_array(flat).reshape(part.shape) @ weights[block][: part.shape[1]]
    return [found.pop(0) if len(cells) else np.zeros(0, np.uint64) for cells in columns]
