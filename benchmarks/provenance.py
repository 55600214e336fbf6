"""Real tables, texts and images among them, with made-up sources and dates."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_friedman1
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from tests.support.datasets import data_file, flights, load, read, tabular

PROVENANCE = ["source", "loaded_on", "annotator"]


@dataclass(frozen=True)
class Table:
    """`amounts` are the columns that a unit can spoil. One source holds rows high in `honest`."""

    rows: Callable
    amounts: tuple = ()
    honest: str | None = None
    #: Groups that follow a feature.
    regions: tuple = ()


def _housing():
    return read("california_housing").astype({"label": float})


def _adult():
    return load("adult")[0]


def _wine():
    return (
        pd.read_csv(data_file("winequality-red.csv"), sep=";")
        .rename(columns={"quality": "label"})
        .astype(float)
        .rename(columns=lambda name: name.replace(" ", "_"))
    )


def _text(name):
    rows = read(name)
    return rows[["text"]].assign(label=rows.gold_label)


def _digits():
    return load_digits(as_frame=True).frame.rename(columns={"target": "label"})


REPORTED = {
    "adult": Table(
        _adult,
        ("age", "hours_per_week", "capital_gain"),
        "age",
        ("occupation == 'Sales'", "occupation == 'Tech-support'"),
    ),
    "california_housing": Table(
        _housing,
        ("median_income", "latitude", "population"),
        "median_income",
        ("ocean_proximity == 'NEAR BAY'", "housing_median_age < 11"),
    ),
    "flights": Table(
        lambda: flights()[0],
        ("dep_hour",),
        "distance",
        ("day_of_week == 3", "distance > 1700"),
    ),
    "noisy_agnews": Table(lambda: _text("noisy_agnews")[:12_000]),
}
TUNING = {
    "wine": Table(_wine, ("alcohol", "volatile_acidity", "sulphates"), "alcohol", ("pH < 3.12",)),
    "digits": Table(_digits, ("pixel_2_5", "pixel_5_2"), "pixel_4_4", ("pixel_3_2 < 1",)),
    "movie_ratings_mturk": Table(lambda: _text("movie_ratings_mturk")),
    "friedman": Table(lambda: _friedman(), ("x0", "x1", "x3"), "x3", ("x4 > 0.9",)),
}


def _friedman():
    X, y = make_friedman1(8000, 7, noise=1.5, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(label=y + 5)


def model_for(rows, kind):
    values = rows.label.dtype.kind == "f"
    if kind == "linear":
        final = Ridge() if values else LogisticRegression(max_iter=200)
    else:
        final = (LGBMRegressor if values else LGBMClassifier)(n_estimators=60, n_jobs=1, verbose=-1)
    if "text" not in rows:
        return tabular(final)
    words = TfidfVectorizer(max_features=5000 if kind == "linear" else 600, stop_words="english")
    return make_pipeline(make_column_transformer((words, "text")), final)


def with_provenance(table, random):
    """Training rows, a holdout and test rows. Sources B and C differ for honest reasons."""
    rows = (
        table.rows()
        .sample(frac=1, random_state=random.integers(2**31))[:20_000]
        .reset_index(drop=True)
    )
    size = len(rows)
    rows["source"] = random.choice(list("ADEFG"), size, p=[0.4, 0.25, 0.2, 0.11, 0.04])
    rank = (rows.text.str.len() if table.honest is None else rows[table.honest]).rank(pct=True)
    rows.loc[random.random(size) < 0.5 * (rank > 0.8), "source"] = "B"
    rows.loc[random.random(size) < 0.3 * (rank < 0.3), "source"] = "C"
    rows["loaded_on"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(
        random.integers(0, 120, size), "D"
    )
    rows["annotator"] = random.choice([f"a{n}" for n in range(25)], size)
    return [
        part.reset_index(drop=True)
        for part in (
            rows[: size * 3 // 5],
            rows[size * 3 // 5 : size * 4 // 5],
            rows[size * 4 // 5 :],
        )
    ]
