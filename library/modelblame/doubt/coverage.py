"""What each feature column held in training, to tell when an input holds something else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from modelblame.arrays import Array, Floats, Mask, Matrix, spaced
from modelblame.contract.signature import Feature
from modelblame.data.cells.values import plain, workable
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import show

# A value a hair past the largest seen is nothing new.
_MARGIN = 0.02
# The chance that an ordinary input passes some column's range by more than its margin.
_FALSE_ALARMS = 0.005
_TAIL_ROWS = 20
# Where more rows than this have a value all their own, a new value is no surprise.
_MOST_UNIQUE_SHARE = 0.05
_TEXTS_READ = 50_000
_WORDS = HashingVectorizer(n_features=2**20, binary=True, norm=None)


@dataclass(frozen=True)
class Extent:
    column: str
    #: True for the cells, none of them gaps, that are unlike the training data's.
    unlike: Callable[[pd.Series], Mask] | None
    complaint: str
    has_gaps: bool


class Coverage:
    def __init__(self, training: Dataset) -> None:
        features = [] if training.schema is None else training.schema.features
        used = [feature for feature in features if feature.required and not feature.is_compound]
        self.extents = [_extent(f, training.table[f.name], len(used)) for f in used]

    def novelties(self, inputs: Dataset) -> list[list[str]]:
        """For each input, a phrase on each of its values that the training data does not cover."""
        found: list[list[str]] = [[] for _ in range(len(inputs))]
        for extent in self.extents:
            for place, phrase in _novelties(extent, inputs.table[extent.column]):
                found[place].append(f"{extent.column} {phrase}")
        return found


def _novelties(extent: Extent, cells: pd.Series) -> Iterator[tuple[int, str]]:
    gaps = np.asarray(pd.isna((cells := workable(cells)).array))
    if not extent.has_gaps:
        yield from ((int(n), "is empty, as in no training row") for n in np.flatnonzero(gaps))
    if extent.unlike is not None and not gaps.all():
        filled = cells[~gaps] if gaps.any() else cells
        for place in np.flatnonzero(~gaps)[extent.unlike(filled)]:
            yield int(place), f"is {show(plain(cells.iloc[place]), 40)}, {extent.complaint}"


def _extent(feature: Feature, column: pd.Series, columns: int) -> Extent:
    cells = workable(column).dropna()
    unlike: Callable[[pd.Series], Mask] | None = None
    complaint = "which no training row has"
    if cells.empty:
        unlike = _Unseen(pd.Index([]))
    elif feature.type in ("number", "datetime") and cells.dtype.kind in "iufM":
        unlike = _Beyond.fit(_numbers(cells), columns)
        complaint = f"beyond the {plain(cells.min())} to {plain(cells.max())} of the training data"
    elif feature.type in ("text", "boolean") or cells.dtype == "category":
        counts = cells.value_counts()
        if (counts == 1).sum() <= max(_MOST_UNIQUE_SHARE * len(cells), 1):
            unlike = _Unseen(counts.index[counts > 0].astype(object))
        elif feature.type == "text":
            unlike, complaint = _UnknownWords(cells), "much of it in words new to the training data"
    return Extent(feature.name, unlike, complaint, len(cells) < len(column))


@dataclass(frozen=True)
class _Unseen:
    values: pd.Index

    def __call__(self, cells: pd.Series) -> Mask:
        return np.array([value not in self.values for value in cells.tolist()], dtype=bool)


@dataclass(frozen=True)
class _Beyond:
    low: float
    high: float

    @classmethod
    def fit(cls, numbers: Floats, columns: int) -> "_Beyond":
        """The range of (n,) numbers, with a margin that allows for there being many `columns`.

        One input in n passes each end, by an excess that is about exponential with the mean excess
        of the last few values (peaks over threshold).
        """
        if not (finite := np.isfinite(numbers)).all():
            inner = cls.fit(numbers[finite] if finite.any() else np.zeros(1), columns)
            return cls(min(inner.low, numbers.min()), max(inner.high, numbers.max()))
        tail = max(min(_TAIL_ROWS, len(numbers) // 5), 1)
        ordered = np.partition(numbers, [tail - 1, -tail])
        lows, highs = ordered[:tail], ordered[-tail:]
        reach = np.log(2 * columns / (len(numbers) * _FALSE_ALARMS))
        least = _MARGIN * (highs.max() - lows.min())
        return cls(
            lows.min() - max(reach * (lows.max() - lows.mean()), least),
            highs.max() + max(reach * (highs.mean() - highs.min()), least),
        )

    def __call__(self, cells: pd.Series) -> Mask:
        numbers = _numbers(cells)
        return (numbers < self.low) | (numbers > self.high)


class _UnknownWords:
    """A text is new if more of its words are than in 99.5% of training texts, each left out."""

    def __init__(self, texts: pd.Series) -> None:
        words = _WORDS.transform(texts.iloc[spaced(len(texts), _TEXTS_READ)].astype(str))
        counts = np.bincount(words.indices, minlength=words.shape[1])
        self.known = counts > 0
        self.usual = float(np.quantile(_share(words, counts == 1), 0.995))

    def __call__(self, cells: pd.Series) -> Mask:
        return _share(_WORDS.transform(cells.astype(str)), ~self.known) > self.usual


def _share(words: Matrix, marked: Mask) -> Floats:
    """Of each text's words, those that are marked. Three imagined words calm a short text."""
    sizes = np.diff(words.indptr)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.asarray(np.bincount(owners, marked[words.indices], len(sizes)) / (sizes + 3))


def _numbers(cells: pd.Series) -> Array:
    if cells.dtype.kind == "M":
        return np.asarray(cells.dt.as_unit("s").array.asi8, dtype=np.float64)
    return np.asarray(cells, dtype=np.float64)
