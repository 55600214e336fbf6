"""The features that the final estimator sees, as points with Euclidean distances."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import OneHotEncoder

from modelblame.arrays import Array, Features, Floats, Ints, Matrix, as_matrix, count_rows
from modelblame.data.cells.values import workable
from modelblame.pieces import batch_bytes, batches, by_rows, map_rows, width_of


class FeatureSpace:
    """Dense columns count in standard deviations, with a gap at the mean.

    Categories count as one-hot columns and free text as unit-length word counts. A sparse column
    keeps its scale, as TF-IDF needs, unless its standard deviation is above 1.
    """

    def __init__(self, features: Features) -> None:
        self.encoders: dict[int, Any] = {}
        if not (sparse.issparse(features) or _is_numeric(features)):
            features = _as_frame(features)
            for place in range(features.shape[1]):
                if (column := features.iloc[:, place]).dtype.kind not in "biufMm":
                    self.encoders[place] = _encoder(column)
        large = 8 * count_rows(features) * width_of(features) > batch_bytes()
        #: A large table keeps them in a narrower type if that holds them exactly. See `numbers_of`.
        self.numbers: Array = map_rows(
            lambda own: _narrowed(self._dense_part(own)) if large else self._dense_part(own),
            features,
        )
        #: It has no rows if the features have no sparse part.
        self.words = sparse.csr_matrix((0, 1))
        if self.encoders or sparse.issparse(features):
            self.words = map_rows(self._sparse_part, features)
        self._measure_numbers()
        self._measure_words()

    def _measure_numbers(self) -> None:
        """Find each dense column's mean, range and variance, and fill its gaps."""
        rows, width = self.numbers.shape
        sums, counts = np.zeros((2, width))
        self.lows, self.highs = np.full(width, np.inf), np.full(width, -np.inf)
        for columns in self.columns():
            finite = np.isfinite(columns)
            where = bool(finite.all()) or finite
            sums += columns.sum(axis=1, where=where)
            counts += finite.sum(axis=1)
            self.lows = np.minimum(self.lows, columns.min(axis=1, where=where, initial=np.inf))
            self.highs = np.maximum(self.highs, columns.max(axis=1, where=where, initial=-np.inf))
        self.lows[counts == 0] = self.highs[counts == 0] = 0
        self.centre = np.clip(sums / np.maximum(counts, 1), self.lows, self.highs)
        if (counts < rows).any():
            self.numbers = map_rows(self._filled, self.numbers)
        squares = sum(((own - self.centre[:, None]) ** 2).sum(axis=1) for own in self.columns())
        self.weights = np.divide(rows, squares, np.zeros(width), where=self.lows < self.highs)

    def _measure_words(self) -> None:
        rows, width = self.words.shape
        self.lengths: Floats | None = None
        means, squares = np.zeros((2, width))
        for batch in batches(self.words.nnz):
            places, values = self.words.indices[batch], self.words.data[batch]
            np.add.at(means, places, values / rows)
            np.add.at(squares, places, values**2 / rows)
        self.word_weights = 1 / np.maximum(squares - means**2, 1.0)
        if self.words.nnz:
            self.lengths = map_rows(lambda own: own.power(2) @ self.word_weights, self.words)

    def columns(self) -> Iterator[Floats]:
        """The training rows' dense coordinates in (numbers, rows) batches."""
        for batch in batches(*self.numbers.shape):
            yield np.ascontiguousarray(self.numbers[batch].T, dtype=np.float64)

    def numbers_of(self, rows: Ints | slice) -> Floats:
        """(rows, numbers): some training rows' dense coordinates."""
        own = self.numbers[rows] if isinstance(rows, slice) else self.numbers.take(rows, axis=0)
        return own.astype(np.float64, copy=False)

    def place(self, features: Features) -> tuple[Floats, Matrix]:
        """Inputs as points: (inputs, numbers) dense and (inputs, words) sparse coordinates."""
        if not (sparse.issparse(features) or _is_numeric(features)):
            features = _as_frame(features)
        return self._filled(self._dense_part(features)), self._sparse_part(features)

    def map_rows(self, function: Callable[[Floats, Matrix], Matrix]) -> Matrix:
        """A function of each training row's dense and sparse coordinates."""
        width = width_of(self.numbers) + width_of(self.words)

        def of_batch(batch: slice) -> Matrix:
            numbers, has_words = self.numbers_of(batch), self.words.shape[0] > 0
            return function(
                numbers, self.words[batch] if has_words else sparse.csr_matrix((len(numbers), 1))
            )

        return by_rows(of_batch, len(self.numbers), width)

    def squared_distances(self, points: tuple[Floats, Matrix], point: int) -> Floats:
        """(n,): standardised squared Euclidean distances from one placed input to every row."""
        distances = np.zeros(len(self.numbers))
        for batch in batches(*self.numbers.shape) if self.numbers.size else []:
            rows = self.numbers_of(batch)
            distances[batch] = cdist(points[0][[point]], rows, "sqeuclidean", w=self.weights)[0]
        if self.lengths is not None:
            words = points[1][point].toarray()[0]
            scaled = words * self.word_weights
            distances += np.maximum(self.lengths - 2 * (self.words @ scaled) + words @ scaled, 0)
        return distances

    def standardised(self) -> Matrix:
        """(n, columns): the training rows as one matrix, sparse if any of it is."""
        return self.map_rows(self._standardised)

    def _standardised(self, numbers: Floats, words: Matrix) -> Matrix:
        numbers = (numbers - self.centre) * np.sqrt(self.weights)
        if self.lengths is None:
            return numbers
        words = words @ sparse.diags(np.sqrt(self.word_weights))
        return sparse.hstack([sparse.csr_matrix(numbers), words], format="csr")

    def _dense_part(self, features: Features) -> Floats:
        if sparse.issparse(features):
            return np.empty((features.shape[0], 0))
        if _is_numeric(features):
            return np.asarray(as_matrix(features))
        if not self.encoders and all(map(_is_plain_number, features.dtypes)):
            return np.array(features.to_numpy(np.float64), order="C")
        plain = [place for place in range(features.shape[1]) if place not in self.encoders]
        numbers = np.empty((len(features), len(plain)))
        for column, place in enumerate(plain):
            numbers[:, column] = _numbers(features.iloc[:, place])
        return numbers

    def _sparse_part(self, features: Features) -> Matrix:
        if sparse.issparse(features):
            words = as_matrix(features)
            if not np.isfinite(words.data).all():
                words = words.copy()
                np.nan_to_num(words.data, copy=False, posinf=0.0, neginf=0.0)
            return words
        empty = sparse.csr_matrix((len(features), 1))
        if _is_numeric(features) or not self.encoders:
            return empty
        encoded = [_encode(e, features.iloc[:, place]) for place, e in self.encoders.items()]
        return sparse.hstack([empty, *encoded], format="csr")

    def _filled(self, numbers: Floats) -> Floats:
        finite = np.isfinite(numbers)
        return numbers if finite.all() else np.where(finite, numbers, self.centre)


def _narrowed(numbers: Floats) -> Array:
    """In two or four bytes each, if that loses nothing."""
    with np.errstate(all="ignore"):
        for kind in (np.int16, np.float32):
            # The first row rules out most types at no cost.
            if all((own.astype(kind) == own).all() for own in (numbers[:1], numbers)):
                return numbers.astype(kind)
    return numbers


def _is_numeric(features: Features) -> bool:
    return (
        isinstance(features, np.ndarray) and features.ndim == 2 and _is_plain_number(features.dtype)
    )


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _as_frame(features: Features) -> pd.DataFrame:
    if isinstance(features, np.ndarray):
        features = features.reshape(len(features), -1)
    frame = pd.DataFrame(features, copy=False).infer_objects()
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):
            frame.isetitem(place, workable(frame.iloc[:, place]).array)
    return frame


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "Mm":
        return np.where(column.isna(), np.nan, column.dt.as_unit("s").array.asi8)
    return np.asarray(pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan))


def _spellings(column: pd.Series) -> tuple[Ints, Array]:
    """Each row's code, and the distinct values as text."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    words = ["" if pd.isna(value) else str(value).removesuffix(".0") for value in values]
    return codes, np.array(words, dtype=object)


def is_free_text(column: pd.Series) -> bool:
    """Whether its values count as words, and not as categories."""
    values = column.unique()
    return len(values) > len(column) / 2 and any(" " in str(value) for value in values[:100])


def _encoder(column: pd.Series) -> Any:
    if is_free_text(column):
        return HashingVectorizer(n_features=2**16, alternate_sign=False)
    return OneHotEncoder(handle_unknown="ignore").fit(_spellings(column)[1][:, None])


def _encode(encoder: Any, column: pd.Series) -> Matrix:
    codes, words = _spellings(column)
    encoded = encoder.transform(words[:, None] if isinstance(encoder, OneHotEncoder) else words)
    return sparse.csr_matrix(encoded)[codes]
