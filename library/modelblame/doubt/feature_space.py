"""The features that the final estimator sees, as points with Euclidean distances."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import OneHotEncoder

from modelblame.arrays import Array, Features, Floats, Ints, Matrix, as_matrix


class FeatureSpace:
    """Dense columns count in standard deviations, with a gap at the mean.

    Categories count as one-hot columns and free text as unit-length word counts. A sparse column
    keeps its scale, as TF-IDF needs, unless its standard deviation is above 1.
    """

    def __init__(self, features: Features) -> None:
        self.encoders: dict[int, Any] = {}
        if not sparse.issparse(features):
            frame = _as_frame(features)
            for place in range(frame.shape[1]):
                if (column := frame.iloc[:, place]).dtype.kind not in "biufMm":
                    self.encoders[place] = _encoder(column)
        numbers, words = self._split(features)
        self.centre = np.zeros(numbers.shape[1])
        if numbers.size and not np.isfinite(numbers.sum()):
            self.centre = np.ma.masked_invalid(numbers).mean(axis=0).filled(0.0)
        self.numbers = self._filled(numbers)
        variances = np.array([column.var() for column in self.numbers.T])
        varies = np.ptp(self.numbers, axis=0) > 0
        self.weights = np.divide(1, variances, np.zeros_like(variances), where=varies)
        self.words = words
        squares = words.power(2)
        spread = np.ravel(squares.mean(axis=0)) - np.ravel(words.mean(axis=0)) ** 2
        self.word_weights = 1 / np.maximum(spread, 1.0)
        self.lengths = np.asarray(squares @ self.word_weights) if words.nnz else None

    def place(self, features: Features) -> tuple[Floats, Matrix]:
        """Inputs as points: (inputs, numbers) dense and (inputs, words) sparse coordinates."""
        numbers, words = self._split(features)
        return self._filled(numbers), words

    def squared_distances(self, points: tuple[Floats, Matrix], point: int) -> Floats:
        """(n,): standardised squared Euclidean distances from one placed input to every row."""
        distances = np.zeros(len(self.numbers))
        if self.numbers.size:
            distances += cdist(points[0][[point]], self.numbers, "sqeuclidean", w=self.weights)[0]
        if self.lengths is not None:
            words = points[1][point].toarray()[0]
            scaled = words * self.word_weights
            distances += np.maximum(self.lengths - 2 * (self.words @ scaled) + words @ scaled, 0)
        return distances

    def standardised(self) -> Matrix:
        """(n, columns): the training rows as one matrix, sparse if any of it is."""
        numbers = (self.numbers - self.numbers.mean(axis=0)) * np.sqrt(self.weights)
        if self.lengths is None:
            return numbers
        words = self.words @ sparse.diags(np.sqrt(self.word_weights))
        return sparse.hstack([sparse.csr_matrix(numbers), words], format="csr")

    def _split(self, features: Features) -> tuple[Floats, Matrix]:
        if sparse.issparse(features):
            words = as_matrix(features)
            if not np.isfinite(words.data).all():
                words = words.copy()
                np.nan_to_num(words.data, copy=False, posinf=0.0, neginf=0.0)
            return np.empty((features.shape[0], 0)), words
        if (
            isinstance(features, np.ndarray)
            and features.ndim == 2
            and features.dtype.kind in "biuf"
        ):
            return as_matrix(features), sparse.csr_matrix((len(features), 1))
        frame = _as_frame(features)
        plain = [place for place in range(frame.shape[1]) if place not in self.encoders]
        numbers = np.empty((len(frame), len(plain)))
        for column, place in enumerate(plain):
            numbers[:, column] = _numbers(frame.iloc[:, place])
        encoded = [_encode(e, frame.iloc[:, place]) for place, e in self.encoders.items()]
        return numbers, sparse.hstack([sparse.csr_matrix((len(frame), 1)), *encoded], format="csr")

    def _filled(self, numbers: Floats) -> Floats:
        finite = np.isfinite(numbers)
        return numbers if finite.all() else np.where(finite, numbers, self.centre)


def _as_frame(features: Features) -> pd.DataFrame:
    if isinstance(features, np.ndarray):
        features = features.reshape(len(features), -1)
    return pd.DataFrame(features, copy=False).infer_objects()


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "Mm":
        return np.where(column.isna(), np.nan, column.dt.as_unit("s").array.asi8)
    return np.asarray(pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan))


def _spellings(column: pd.Series) -> tuple[Ints, Array]:
    """Each row's code, and the distinct values as text."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    words = ["" if pd.isna(value) else str(value).removesuffix(".0") for value in values]
    return codes, np.array(words, dtype=object)


def _encoder(column: pd.Series) -> Any:
    _, words = _spellings(column)
    if len(words) > len(column) / 2 and any(" " in word for word in words[:100]):
        return HashingVectorizer(n_features=2**16, alternate_sign=False)
    return OneHotEncoder(handle_unknown="ignore").fit(words[:, None])


def _encode(encoder: Any, column: pd.Series) -> Matrix:
    codes, words = _spellings(column)
    encoded = encoder.transform(words[:, None] if isinstance(encoder, OneHotEncoder) else words)
    return sparse.csr_matrix(encoded)[codes]
