"""A plain function, given the interface of a fitted estimator. It lets any model be asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, count_rows
from modelblame.contract.options import Label
from modelblame.contract.spelling import find_value
from modelblame.data.tables.frames import in_pandas
from modelblame.errors import InputError, ModelError, listing, show

# Probabilities that were rounded, or computed in 16 bits, may miss a sum of 1 by this much.
_ROUNDING = 0.02


@dataclass(frozen=True)
class Form:
    """How to give a function rows in the form of the table that it came with."""

    #: The layouts of `data.tables.schema` to try, and what then makes the user's type of one.
    layouts: tuple[str, ...]
    convert: Callable[[Any], Any] | None = None

    @classmethod
    def of(cls, X: Any) -> "Form":
        if isinstance(X, pd.DataFrame):
            named = any(isinstance(name, str) for name in X.columns)
            return cls(("frame" if named else "numbered",))
        if isinstance(X, pd.Series):
            return cls(("text",))
        if isinstance(X, list | tuple):
            if len(X) and isinstance(X[0], Mapping):
                return cls(("records",))
            if len(X) and isinstance(X[0], np.ndarray):
                return cls(("stacked",), list)
            is_table = len(X) and isinstance(X[0], list | tuple)
            return cls(("array" if is_table else "text",), _as_list)
        other = nw.from_native(X, pass_through=True, allow_series=True)
        if isinstance(other, nw.Series):
            return cls(("text",), partial(_as_series, other.name, other.implementation))
        if isinstance(other, nw.DataFrame | nw.LazyFrame):
            polars = ("polars", "polars with NaN", "polars with arrays")
            return cls(polars if other.implementation.is_polars() else ("arrow",))
        dimensions = getattr(X, "ndim", 2)
        layout = "text" if dimensions == 1 else "array" if dimensions == 2 else "stacked"
        if hasattr(X, "new_tensor"):
            return cls((layout,), partial(_as_tensor, X))
        return cls((layout,), np.array if isinstance(X, np.ndarray) else None)


def _as_list(rows: Any) -> Any:
    return rows.tolist()


def _as_series(name: str, backend: Any, rows: pd.Series) -> Any:
    cells = rows.astype(object).where(rows.notna(), None).tolist()
    return nw.new_series(name, cells, backend=backend).to_native()


def _as_tensor(like: Any, rows: Any) -> Any:
    return like.new_tensor(np.array(rows))


class Function:
    """One that gives a value for each row."""

    def __init__(self, function: Callable[[Any], Any], form: Form) -> None:
        self.function, self.form = function, form

    def like(self, function: Callable[[Any], Any]) -> "Function":
        """Another function of the same rows and outputs, such as that of a retrained model."""
        return Function(function, self.form)

    def predict(self, inputs: Features) -> Array:
        values, rows = _numbers(self._call(inputs)), count_rows(inputs)
        if values.shape not in ((rows,), (rows, 1)):
            raise ModelError(
                f"For {rows:,} rows the function gave the shape {values.shape}. It must give one "
                "value for each row. If it gives probabilities, name their classes in classes."
            )
        return _finite(values).ravel()

    def _call(self, inputs: Features) -> Any:
        convert = self.form.convert
        return in_pandas(self.function(inputs if convert is None else convert(inputs)))


class ProbabilityFunction(Function):
    """One that gives each class's probability or, of two classes, only that of the second."""

    def __init__(
        self, function: Callable[[Any], Any], form: Form, classes: Sequence[Label]
    ) -> None:
        if len(classes) < 2 or len(set(classes)) < len(classes):
            raise InputError(
                f"classes lists {listing(classes)}. Name two or more, each once.", "classes"
            )
        super().__init__(function, form)
        self.classes_ = np.array(classes, dtype=object)

    def like(self, function: Callable[[Any], Any]) -> "ProbabilityFunction":
        return ProbabilityFunction(function, self.form, self.classes_.tolist())

    def predict(self, inputs: Features) -> Array:
        return np.asarray(self.classes_[self.predict_proba(inputs).argmax(axis=1)])

    def predict_proba(self, inputs: Features) -> Floats:
        given = self._in_order(self._call(inputs))
        chances, rows, width = _numbers(given), count_rows(inputs), len(self.classes_)
        is_single = chances.shape in ((rows,), (rows, 1))
        if is_single and np.asarray(given).dtype.kind in "biu":
            raise _not_numbers(np.asarray(given).flat[0].item())
        if chances.shape != (rows, width) and not (is_single and width == 2):
            raise ModelError(
                f"For {rows:,} rows the function gave the shape {chances.shape}, not "
                f"{(rows, width)}. It must give a probability for each of {listing(self.classes_)}."
            )
        shown = chances = _finite(chances).reshape(rows, -1)
        if is_single:
            chances = np.hstack([1 - chances, chances])
        sums = chances.sum(axis=1)
        if (odd := (chances < -1e-6).any(axis=1) | (np.abs(sums - 1) > _ROUNDING)).any():
            raise ModelError(
                f"The function gave {show(shown[odd][0].round(3).tolist())} for a row. "
                "Probabilities lie from 0 to 1 and sum to 1; if these are scores or logits, "
                "return their softmax or sigmoid."
            )
        return np.asarray(np.clip(chances / sums[:, None], 0, 1))

    def _in_order(self, given: Any) -> Any:
        """A frame whose columns are named for the classes may have them in any order."""
        if not isinstance(given, pd.DataFrame) or isinstance(given.columns, pd.RangeIndex):
            return given
        places = [find_value(label, given.columns.tolist()) for label in self.classes_]
        return given if None in places or len(places) != given.shape[1] else given.iloc[:, places]


def as_function(
    function: Callable[[Any], Any], X: Any, classes: Sequence[Label] | None
) -> Function:
    """It will be given rows in the form of `X`."""
    form = Form.of(X)
    return (
        Function(function, form)
        if classes is None
        else ProbabilityFunction(function, form, classes)
    )


def _numbers(given: Any) -> Floats:
    try:
        cells = np.asarray(given)
    except ValueError:
        raise ModelError("The function gave rows of different lengths.") from None
    if not cells.ndim:
        raise ModelError(
            f"The function gave {show(given, 40)}. It gets many rows at once, and must return an "
            "array or a list with a result for each."
        )
    if cells.dtype.kind not in "biuf":
        for cell in (filled := np.where(pd.isna(cells), np.nan, cells.astype(object))).flat:
            if not pd.api.types.is_number(cell):
                raise _not_numbers(cell)
        cells = filled
    return cells.astype(np.float64)


def _not_numbers(example: Any) -> ModelError:
    return ModelError(
        f"The function gave {show(example, 40)} for a row. It must give a value or, with classes, "
        "probabilities. If all that it has is a label, give 1.0 for that class and 0.0 for others."
    )


def _finite(numbers: Floats) -> Floats:
    """This is the failure of some row, which the caller then looks for."""
    if not np.isfinite(numbers).all():
        raise ValueError("the function gave NaN or an infinity")
    return numbers
