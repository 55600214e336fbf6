"""Turn raw rows into exactly what the model's `predict` takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from modelblame.arrays import Estimator, Features, spaced
from modelblame.contract.signature import Feature, FeatureType
from modelblame.contract.spelling import match_columns
from modelblame.data.readers.cells import Hint, as_times
from modelblame.errors import InputError, cause, listing, show

_MOST_LISTED_CATEGORIES = 1000
_LAYOUTS: dict[str, Callable[[pd.DataFrame], Features]] = {
    "frame": lambda frame: frame,
    "text": lambda frame: frame.iloc[:, 0],
    "array": lambda frame: frame.to_numpy(),
    "numbered": lambda frame: frame.set_axis(range(frame.shape[1]), axis=1),
    "records": lambda frame: frame.to_dict("records"),
}
_INFERRED: dict[str, FeatureType] = {
    "string": "text",
    "boolean": "boolean",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "datetime"),
}


@dataclass(frozen=True)
class Declared:
    """What a fitted model records about its input columns."""

    #: None when the model was fitted without names.
    names: list[str] | None
    width: int | None
    hints: dict[str, Hint]
    #: Columns that the estimator takes only as pandas categories.
    categorical: list[str]
    dropped: list[str]


@dataclass(frozen=True)
class Schema:
    """The feature columns of the training table, and the form in which the model takes them."""

    features: list[Feature]
    dtypes: dict[str, Any]
    #: The name that the model knows each feature by.
    fitted_names: list[str]
    #: Object columns whose gaps the model's encoder knows as None rather than NaN.
    none_gaps: list[str]
    layout: str = "frame"

    def present(self, frame: pd.DataFrame) -> Features:
        chosen = frame[list(self.dtypes)].set_axis(self.fitted_names, axis=1)
        for name in self.none_gaps:
            chosen[name] = chosen[name].astype(object).where(chosen[name].notna(), None)
        return _LAYOUTS[self.layout](chosen)

    def conform(self, frame: pd.DataFrame, field: str) -> pd.DataFrame:
        """Give other rows' feature columns the training table's names and types."""
        found = match_columns(self.dtypes, frame.columns)
        if missing := [f.name for f in self.features if f.required and f.name not in found]:
            raise InputError(f"{field} lacks the feature columns {listing(missing)}.", field)
        frame = frame.rename(columns={given: name for name, given in found.items()})
        columns = {name: frame[name] for name in frame.columns}
        for feature in self.features:
            column = columns.get(feature.name, pd.Series(None, frame.index, dtype=object))
            try:
                columns[feature.name] = _cast(column, feature.type, self.dtypes[feature.name])
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(
                    f"The column {show(feature.name)} of {field} must be of type {feature.type}, "
                    f"as in the training data ({cause(error)}).",
                    field,
                ) from error
        return pd.DataFrame(columns)


def bind_schema(
    fitted: Estimator, declared: Declared, frame: pd.DataFrame, chosen: list[str] | None
) -> tuple[pd.DataFrame, Schema]:
    """Find the model's features in the table, and prove that the model predicts from them."""
    names, fitted_names = _feature_columns(declared, list(frame.columns), chosen)
    categorical = match_columns(declared.categorical, names).values()
    frame = frame.astype(dict.fromkeys(categorical, "category"))
    schema = Schema(
        features=[
            _feature(name, frame[name], known, declared)
            for name, known in zip(names, fitted_names, strict=True)
        ],
        dtypes={name: frame[name].dtype for name in names},
        fitted_names=fitted_names,
        none_gaps=[
            n for n in fitted_names if n in declared.hints and declared.hints[n].none_is_gap
        ],
    )
    sample = frame.iloc[spaced(len(frame), 101)]
    failures = []
    for layout in ["frame"] if declared.names else _unnamed_layouts(schema):
        attempt = replace(schema, layout=layout)
        try:
            if len(fitted.predict(attempt.present(sample))) == len(sample):
                return frame, attempt
        except Exception as error:  # noqa: BLE001 - the user's model may raise anything
            failures.append(cause(error))
    # A CSV holds dates as text. Only the model can say which of the two it was trained on.
    texts = [f.name for f in schema.features if f.type == "text" and f.name not in declared.hints]
    times = {n: t for n in texts if (t := as_times(frame[n], n, "training_data")) is not None}
    if times:
        return bind_schema(fitted, declared, frame.assign(**times), chosen)
    raise InputError(_why_unusable(frame, schema, declared, failures), "training_data")


def _feature(name: str, column: pd.Series, fitted_name: str, declared: Declared) -> Feature:
    values = column.cat.categories if column.dtype == "category" else column
    kind = _INFERRED.get(types.infer_dtype(values, skipna=True), "any")
    words = declared.hints.get(fitted_name, Hint()).words
    listed = sorted(words) if 0 < len(words) <= _MOST_LISTED_CATEGORIES else None
    return Feature(name, kind, fitted_name not in declared.dropped, listed)


def _feature_columns(
    declared: Declared, columns: list[str], chosen: list[str] | None
) -> tuple[list[str], list[str]]:
    """The table's columns in the model's order, and the model's own names for them."""
    if chosen:
        columns = _require(chosen, columns, "feature_columns names")
    if declared.names:
        return _require(declared.names, columns, "The model was fitted with"), declared.names
    if not columns or declared.width not in (None, len(columns)):
        raise InputError(
            f"The model takes {declared.width or 'some'} features and records no names, but the "
            f"table offers {len(columns)}: {listing(columns)}. List the features, in the "
            "model's order, in feature_columns.",
            "feature_columns",
        )
    return columns, columns


def _require(names: list[str], columns: list[str], who: str) -> list[str]:
    found = match_columns(names, columns)
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{who} {listing(missing)}, which the table lacks. It offers {listing(columns, 30)}. "
            "Send the table that the model was trained on.",
            "training_data",
            missing[0],
        )
    return [found[name] for name in names]


def _unnamed_layouts(schema: Schema) -> list[str]:
    """The layouts that a model fitted without names might take, likeliest first."""
    if any(dtype == "category" for dtype in schema.dtypes.values()):
        return ["numbered", "array", "frame", "text"]
    text = ["text"] if [feature.type for feature in schema.features] == ["text"] else []
    return [*text, "array", "frame", "numbered", "records"]


def _why_unusable(
    frame: pd.DataFrame, schema: Schema, declared: Declared, failures: list[str]
) -> str:
    message = f"The model cannot predict the table's rows ({(failures or ['no output'])[0]})."
    for feature in schema.features:
        if feature.type == "text" and feature.name not in declared.hints:
            cells = frame[feature.name].dropna().astype(object)
            words = cells[pd.to_numeric(cells, errors="coerce").isna()]
            if len(words) and cells.str.contains(r"\d").mean() > 0.5:
                return (
                    f"{message} The column {show(feature.name)} was read as text because row "
                    f"{words.index[0]} (counted from 0) holds {show(words.iloc[0])}. Write numbers "
                    "plainly and dates as ISO 8601, or send Parquet."
                )
    if not declared.names:
        return (
            f"{message} It records no feature names, so these columns were passed: "
            f"{listing(schema.dtypes)}. List the right ones in feature_columns."
        )
    return f"{message} Send the table as it was trained on, with dates as ISO 8601, or as Parquet."


def _cast(column: pd.Series, kind: FeatureType, dtype: Any) -> pd.Series:
    if column.dtype == dtype:
        return column
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _narrow(column, dtype)
    column = column.astype(object).where(column.notna(), np.nan)
    if dtype == "category":
        values = column if kind != "number" else pd.to_numeric(column)
        unseen = [value for value in values.dropna().unique() if value not in dtype.categories]
        wider = pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered)
        return values.astype(wider if unseen else dtype)
    if kind == "datetime":
        times = pd.to_datetime(column, format="ISO8601", utc=True)
        times = times.dt.tz_convert(getattr(dtype, "tz", None))
        return times.dt.date if types.is_object_dtype(dtype) else times.astype(dtype)
    if kind == "number" and types.is_integer_dtype(dtype) and (column.dropna() % 1).any():
        return column.astype(np.float64)
    return column.astype(dtype)


def _narrow(column: pd.Series, dtype: Any) -> pd.Series:
    """Use the training type unless it would lose a gap, a fraction or a large value."""
    numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    with np.errstate(all="ignore"):
        narrowed = numbers.astype(dtype)
    if dtype.kind != "f":
        narrowed = column.to_numpy().astype(dtype) if (narrowed == numbers).all() else numbers
    return pd.Series(narrowed, column.index)
