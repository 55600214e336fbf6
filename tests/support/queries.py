"""A small table of graded queries, some of whose rows are mislabelled."""

import numpy as np
import pandas as pd

FEATURES = ["match", "fresh", "noise"]


def graded(queries, seed=0, size=8, spoilt=False):
    """With `spoilt`, most of the fresh rows that deserve a high grade get 0."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(queries * size, 3)), columns=FEATURES)
    table["query"] = [f"q{seed}-{row // size:03}" for row in range(len(table))]
    worth = table.match + table.fresh + 0.2 * random.normal(size=len(table))
    table["truth"] = np.digitize(worth, [-0.5, 0.5, 1.5])
    wrong = spoilt & (table.fresh > 1) & (table.truth > 1) & (random.random(len(table)) < 0.6)
    return table.assign(grade=table.truth.where(~wrong, 0))


def sizes(table):
    return table.groupby("query", sort=False).size().to_numpy()


def lightgbm_ranker(table, fit=None, **settings):
    from lightgbm import LGBMRanker

    plain = {"n_estimators": 15, "num_leaves": 8, "min_child_samples": 10, "n_jobs": 1}
    model = LGBMRanker(**plain | settings, verbose=-1)
    return model.fit(table[FEATURES], table.grade, group=sizes(table), **fit or {})


def xgboost_ranker(table, fit=None, **settings):
    from xgboost import XGBRanker

    model = XGBRanker(**{"n_estimators": 15, "max_depth": 3, "n_jobs": 1} | settings)
    return model.fit(table[FEATURES], table.grade, group=sizes(table), **fit or {})
