"""A small made-up table with honest sources, and ways to spoil it."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from modelblame import Debugger

FEATURES = ["weight", "height", "age"]
CHARGES = {"slow": 0, "usual": 8, "fast": 20}
FEED = "source == 'F'"


def parcels(rows, seed, classes=0):
    """Source B honestly sends the heavier ones."""
    random = np.random.default_rng(seed)
    height, age = random.uniform(20, 60, rows), random.uniform(1, 10, rows)
    weight = height / 4 * random.lognormal(0, 0.15, rows)
    price = 3 * weight + 2 * age + random.normal(0, 2, rows)
    source = random.choice(list("ADEF"), rows, p=[0.4, 0.3, 0.18, 0.12])
    source[(weight > 12) & (random.random(rows) < 0.4)] = "B"
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 30, rows), "D")
    label = np.digitize(price, {2: [41], 3: [35, 47]}[classes]) if classes else price
    columns = {"weight": weight, "height": height, "age": age, "source": source, "day": day}
    return pd.DataFrame({**columns, "label": label})


def with_service(rows):
    """A category that the price depends on, and that the model uses."""
    service = np.random.default_rng(len(rows)).choice(list(CHARGES), len(rows))
    charge = pd.Series(service).map(CHARGES)
    return rows.assign(service=service, label=rows.label + charge)


def noisy(rows):
    """Two classes that the features leave in doubt."""
    luck = np.random.default_rng(len(rows)).logistic(0, 6, len(rows))
    return rows.assign(label=(rows.label + luck > 41).astype(int))


def inputs(rows):
    return rows[[name for name in (*FEATURES, "service") if name in rows]]


def fitted(rows, strict=False):
    """It takes a service that it does not know for the slow one, or if `strict` refuses it."""
    model = LinearRegression() if rows.label.dtype.kind == "f" else LogisticRegression(max_iter=300)
    if "service" in rows:
        known = {} if strict else {"categories": [["usual", "fast"]], "handle_unknown": "ignore"}
        encoder = (OneHotEncoder(**known), ["service"])
        model = make_pipeline(make_column_transformer(encoder, remainder="passthrough"), model)
    return model.fit(inputs(rows), rows.label)


def debugger_of(train, holdout=None, model=None, **options):
    held = None if holdout is None else (holdout.drop(columns="label"), holdout.label)
    model = fitted(train) if model is None else model
    return Debugger(model, train.drop(columns="label"), train.label, holdout=held, **options)


def diagnosed(debugger, *bugs, **options):
    """A diagnosis, checked for what every one promises."""
    with warnings.catch_warnings():
        for kind in (RuntimeWarning, FutureWarning, pd.errors.PerformanceWarning):
            warnings.simplefilter("error", kind)
        result = debugger.diagnose(*bugs, **options)
    shares = [cause.explains for cause in result.causes]
    assert result.refits <= 8
    assert all(0 <= share <= 1 for share in shares)
    assert result.unexplained is None or abs(sum(shares) + result.unexplained - 1) < 1e-9
    return result


def named(result):
    return [(cause.where, cause.fault, cause.column, cause.proven) for cause in result.causes]


def spoiled(rows, query, column, change):
    return rows.assign(**{column: rows[column].mask(rows.eval(query), change(rows[column]))})


def in_pounds(rows, query=FEED):
    return spoiled(rows, query, "weight", lambda weight: weight * 2.20462)


TRAIN, HOLDOUT = parcels(1500, 0), parcels(600, 1)
POUNDS = in_pounds(TRAIN)
FEED_IN_POUNDS = ({"source": "F"}, "scaled", "weight", True)
