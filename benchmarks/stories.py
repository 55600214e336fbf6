"""Twelve ordinary incidents on flights with their weather, and the real ones of two public tables.

python -m benchmarks.stories [NAME ...]

It prints what a diagnosis says of each, for a person to read beside the truth.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from benchmarks.incidents import new_york
from modelblame import Debugger
from tests.support.datasets import read

AIRPORTS = {"EWR": "JFK", "JFK": "LGA", "LGA": "EWR"}


def changed(rows, marked, **columns):
    return rows.assign(**{name: rows[name].mask(marked, new) for name, new in columns.items()})


def in_feed(column, change):
    return lambda rows: changed(rows, rows.feed == "C", **{column: change(rows[column])})


def a_row_off(rows):
    return changed(rows, rows.date.between("2013-03-11", "2013-03-17"), label=rows.label.shift())


def immature(rows):
    return changed(rows, rows.date > rows.date.max() - pd.Timedelta(days=10), label=0)


def filtered(rows):
    dropped = (rows.origin == "JFK") & (rows.label == 1) & (np.arange(len(rows)) % 10 > 0)
    return rows[~dropped]


def drift(rows):
    return rows.assign(label=rows.label + 0.4 * rows.dep_delay + rows.distance / 100)


#: By name: whether it predicts lateness, the fault of the pipeline, and that of serving.
STORIES = {
    "celsius": (False, in_feed("temp", lambda temp: (temp - 32) / 1.8), None),
    "sixty minutes": (False, in_feed("dep_delay", lambda delay: delay + 60), None),
    "sentinel": (False, in_feed("dep_delay", lambda delay: -999.0), None),
    "a row off": (False, a_row_off, None),
    "immature": (True, immature, None),
    "filter": (True, filtered, None),
    "kilometres": (False, None, lambda rows: rows.assign(distance=rows.distance * 1.609344)),
    "swap": (False, None, lambda r: r.assign(dep_delay=r.wind_speed, wind_speed=r.dep_delay)),
    "recoding": (False, None, lambda rows: rows.assign(carrier=rows.carrier.str.lower())),
    "drift": (False, None, drift),
    "nothing": (False, None, None),
}


def tell(title, debugger, *bugs, **options):
    result = debugger.diagnose(*bugs, **options)
    print(f"{title}: unexplained {result.unexplained:.0%}. {result.advice or ''}")
    for cause in result.causes:
        print(f"  {cause.side} {cause.fault}, {cause.rows:,} rows, {cause.where}: {cause.evidence}")


def debugger_of(rows, features, holdout):
    def inputs(own):
        return own.drop(columns="label").astype(
            {n: "category" for n in features if rows[n].dtype.kind not in "iuf"}
        )

    kind = LGBMRegressor if rows.label.dtype.kind == "f" else LGBMClassifier
    model = kind(n_jobs=1, verbose=-1).fit(inputs(rows)[features], rows.label)
    held = inputs(holdout), holdout.label
    return Debugger(model, inputs(rows), rows.label, holdout=held), model, inputs


def story(name, late, spoil, serve):
    rows = new_york(late).reset_index(drop=True)
    features, random = [n for n in rows if n not in ("date", "label")], np.random.default_rng(0)
    rows["feed"] = random.choice(list("ABCDE"), len(rows))
    pipeline, served = rows[rows.date < "2013-06-15"], rows[rows.date >= "2013-06-15"]
    pipeline, served = (spoil or pd.DataFrame)(pipeline), (serve or pd.DataFrame)(served)
    held = random.random(len(pipeline)) < 0.15
    debugger, model, inputs = debugger_of(pipeline[~held], features, pipeline[held])
    X = inputs(served)[features]
    predicted = model.predict_proba(X)[:, 1] if late else model.predict(X)
    bugs = served.loc[(served.label - predicted).abs().nlargest(200).index]
    tell(name, debugger, bugs[features], bugs.label)
    if name == "nothing":
        earlier = pipeline[~held & (pipeline.date < "2013-06-01")]
        tell("nothing, since", debugger, since=debugger_of(earlier, features, pipeline[held])[0])


def real(name, time):
    rows = read(name)
    features = [n for n in rows if n != "label" and not n.startswith("meta_")]
    rows = rows[[*features, time, "label"]].astype({"label": float if len(features) > 6 else int})
    cut = len(rows) * 9 // 10
    tell(name, debugger_of(rows[:cut], features, rows[cut:])[0])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, parts in STORIES.items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            story(name, *parts)
    for name, time in (("bike_sharing", "meta_time"), ("electricity", "meta_day")):
        if name in sys.argv[1:] or not sys.argv[1:]:
            real(name, time)
