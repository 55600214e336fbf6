"""The public data sets, read in place from beside the checkout or from MODELBLAME_TEST_DATA."""

import os
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FOLDER = Path(os.environ.get("MODELBLAME_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
FLIGHT_FEATURES = ["month", "day", "day_of_week", "dep_hour", "distance", "origin", "destination"]


class MissingData(FileNotFoundError):
    """A test that raises this is skipped."""


def data_file(name):
    if not (path := FOLDER / name).exists():
        raise MissingData(f"{name} is not in {FOLDER}; set MODELBLAME_TEST_DATA to its folder")
    return path


def read(name):
    return pd.read_parquet(data_file(f"{name}.parquet"))


def load(name):
    """The training and test rows, each in file order."""
    table = read(name)
    return [
        table[table.split == split].drop(columns="split").reset_index(drop=True)
        for split in ("train", "test")
    ]


def flights():
    """Airports become plain integer codes."""
    tables = load("flights_1m")
    airports = pd.Index(sorted({a for t in tables for a in {*t.origin, *t.destination}}))
    return [
        table[[*FLIGHT_FEATURES, "label"]].assign(
            origin=airports.get_indexer(table.origin),
            destination=airports.get_indexer(table.destination),
        )
        for table in tables
    ]


def tabular(estimator):
    """The usual pipeline for a table of numbers and strings."""
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(prepare, estimator)
