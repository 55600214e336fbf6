"""Cells as 64-bit numbers that are equal where the values are, however two files typed them."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from modelblame.arrays import Array
from modelblame.data import vectors
from modelblame.data.images import images_in
from modelblame.data.images.columns import with_images
from modelblame.data.readers.times import as_times
from modelblame.data.values import as_given, is_compound, plain
from modelblame.errors import InputError

_GAP = np.float64(np.nan).view(np.uint64)
# A trip through a text file or a spreadsheet can change a fraction's last bits. Eleven digits stay.
_NOISY_BITS = np.uint64(16)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(old: pd.Series, new: pd.Series) -> tuple[Array, Array]:
    """One column of two tables. 5 equals 5.0 and "5", and every kind of gap equals every other."""
    if any(is_compound(cells.dtype) for cells in (old, new)):
        return _of_compounds(old, new)
    if all(cells.dtype.kind in "iu" and not cells.hasnans for cells in (old, new)):
        return old.to_numpy(np.int64).view(np.uint64), new.to_numpy(np.int64).view(np.uint64)
    if all(cells.dtype.kind in "biuf" for cells in (old, new)):
        return _of_numbers(old, new)
    (old_codes, old_values), (new_codes, new_values) = _distinct(old), _distinct(new)
    hashes = _of_values(old_values, new_values)
    return np.append(hashes[0], _GAP)[old_codes], np.append(hashes[1], _GAP)[new_codes]


def mixed(keys: Array, more: Array) -> Array:
    """(rows,): hashes that also depend on another column of fingerprints."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(more) + keys * _ODD))


def _of_compounds(old: pd.Series, new: pd.Series) -> tuple[Array, Array]:
    """Images by their files, and vectors by their numbers, in whatever form each side has."""
    if any(images_in(cells) is not None for cells in (old, new)):
        return _of_images(old), _of_images(new)
    try:
        old, new = vectors.packed(old, ""), vectors.packed(new, "")
    except InputError:
        return fingerprints(*(as_given(cells.to_frame()).iloc[:, 0] for cells in (old, new)))
    narrow = any(vectors.to_numbers(cells.head(1)).dtype == np.float32 for cells in (old, new))
    bits = partial(_bits, narrow=narrow)
    return vectors.hashes(old, bits), vectors.hashes(new, bits)


def _of_images(cells: pd.Series) -> Array:
    if (images := images_in(with_images(cells.to_frame("cells"), "")["cells"])) is None:
        return fingerprints(cells, cells)[0]
    return np.where(images.isna(), _GAP, images.hashes)


def _distinct(cells: pd.Series) -> tuple[Array, pd.Series]:
    """Each cell's code, which is -1 for a gap, and the values that the codes stand for."""
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # Lists cannot be hashed as they are.
        codes, values = pd.factorize(cells.map(_as_json, na_action="ignore"))
    return codes, pd.Series(np.asarray(values, dtype=object)).infer_objects()


def _as_json(cell: Any) -> str:
    return json.dumps(plain(cell), sort_keys=True)


def _of_values(old: pd.Series, new: pd.Series) -> tuple[Array, Array]:
    kinds = {types.infer_dtype(values) for values in (old, new)}
    if kinds & {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}:
        with suppress(TypeError, ValueError):
            return fingerprints(pd.to_numeric(old), pd.to_numeric(new))
    if kinds & {"datetime64", "datetime", "date"}:
        with suppress(InputError, TypeError, ValueError):
            return _of_times(old), _of_times(new)
    return _of_text(old), _of_text(new)


def _of_numbers(old: pd.Series, new: pd.Series) -> tuple[Array, Array]:
    narrow = any(str(cells.dtype).lower() == "float32" for cells in (old, new))
    one, other = (_bits(c.to_numpy(np.float64, na_value=np.nan), narrow) for c in (old, new))
    return one, other


def _bits(numbers: Array, narrow: bool) -> Array:
    values = numbers.astype(np.float64, copy=False) + 0.0  # Minus zero becomes zero.
    if narrow:
        with np.errstate(over="ignore"):
            values = values.astype(np.float32).astype(np.float64)
    exact = values.view(np.uint64)
    rounded = (exact + (np.uint64(1) << _NOISY_BITS - np.uint64(1))) >> _NOISY_BITS
    kept = np.where(values == np.rint(values), exact, rounded << _NOISY_BITS)
    return np.where(np.isnan(values), _GAP, kept)


def _of_times(values: pd.Series) -> Array:
    if types.infer_dtype(values) == "string" and (read := as_times(values, "", "")) is not None:
        values = read
    moments = pd.to_datetime(values, utc=True, format="ISO8601").dt.tz_localize(None)
    return np.asarray(moments.to_numpy("datetime64[us]").view(np.uint64))


def _of_text(values: pd.Series) -> Array:
    texts = values.astype(str).to_numpy(object)
    return np.where(texts == "", _GAP, pd.util.hash_array(texts, categorize=False))
