"""Feature columns of every type and kind of gap, each with a step that depends on just that."""

import json

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from modelblame.data.cells.values import records

LEVELS = 4


def _values(values, dtype):
    return lambda levels: pd.Series(values, dtype=dtype).take(levels).reset_index(drop=True)


def _one_hot(*before):
    return make_pipeline(*before, OneHotEncoder(handle_unknown="ignore", sparse_output=False))


def _unrecorded(convert=repr):
    """An encoder behind the user's own code, so the model records nothing of the raw column."""
    step = FunctionTransformer(lambda rows: [[convert(v)] for v in rows.iloc[:, 0].astype(object)])
    return _one_hot(step)


def _imputed(gap):
    return _one_hot(SimpleImputer(missing_values=gap, strategy="constant", fill_value="gap"))


_TIMES = ["2025-01-10 23:00", "2025-02-01 08:00", "2025-07-04 23:00", "2025-08-09 15:00"]
_LOCAL = pd.to_datetime(_TIMES).tz_localize("America/New_York")
_WORDS = ["north", "São Paulo", "Köln"]

#: For each kind, the column for some levels from 0 to 3, and a function that makes its step.
KINDS = {
    "floats with gaps": (_values([0.5, -1.25, 2.0, np.nan], float), SimpleImputer),
    "integers": (_values([1, 2, 3, 2**53 + 1], "int64"), _one_hot),
    "nullable integers": (_values([1, 2, 3, None], "Int64"), _unrecorded),
    "booleans with NaN": (_values([True, False, True, np.nan], object), _one_hot),
    "booleans with None": (_values([True, False, True, None], object), _one_hot),
    "nullable booleans": (_values([True, False, True, None], "boolean"), _unrecorded),
    "text with NaN": (_values([*_WORDS, np.nan], object), lambda: _imputed(np.nan)),
    "text with None": (_values([*_WORDS, None], object), lambda: _imputed(None)),
    "text with unrecorded None": (_values([*_WORDS, None], object), _unrecorded),
    "text that looks like gaps": (_values(["NA", "None", "null", "DE"], str), _unrecorded),
    "padded codes": (_values(["02100", "00501", "10115", "02134"], str), _one_hot),
    "unrecorded codes": (_values(["02100", "00501", "10115", "02134"], str), _unrecorded),
    "categories": (_values([*_WORDS, None], "category"), _one_hot),
    "times": (
        _values(pd.to_datetime(_TIMES), None),
        lambda: _unrecorded(lambda time: time.strftime("%a %H")),
    ),
    "local times": (_values(_LOCAL, None), lambda: _unrecorded(lambda time: time.hour)),
}


def drawn(kinds, seed, rows=240):
    """A fitted pipeline, its features and its labels, in which every column counts."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.normal(size=rows).round(3)})
    margins, steps = X.x.to_numpy(copy=True), []
    for place, kind in enumerate(kinds):
        column, step = KINDS[kind]
        levels = random.integers(LEVELS, size=rows)
        X[f"c{place}"] = column(levels)
        margins += np.array([-1.5, 0, -1, 2.5])[levels]
        steps.append((step(), [f"c{place}"]))
    y = (margins + random.logistic(size=rows) > 0).astype(int)
    prepare = make_column_transformer(*steps, remainder="passthrough")
    return make_pipeline(prepare, LogisticRegression()).fit(X, y), X, y


def as_json_lines(table):
    """As a program's logs have them: pandas' own writer would move every time to UTC."""
    return "\n".join(map(json.dumps, records(table)))
