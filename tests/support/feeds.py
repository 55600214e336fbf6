"""A made-up table of parcels from several feeds, one of which has gone wrong."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from tests.support.datasets import tabular

FEATURES = ["weight", "volume", "distance"]
#: Markup, which must stay text wherever it is shown.
FAULTY = "<b>F"


def parcels(rows, seed):
    random = np.random.default_rng(seed)
    volume, distance = random.uniform(5, 50, rows).round(1), random.uniform(0, 900, rows).round()
    weight = (volume * random.lognormal(-1, 0.15, rows)).round(2)
    late = weight + distance / 100 + random.normal(0, 1, rows) > 14
    return pd.DataFrame(
        {
            "feed": random.choice([*"ABCDEG", FAULTY], rows),
            "weight": weight,
            "volume": volume,
            "distance": distance,
            "label": np.where(late, "late", "on time"),
        }
    )


def register_feeds(service, name, fault):
    """A model that was trained with the fault, and a holdout that is free of it."""
    table = parcels(1200, seed=0)
    group = table.feed == FAULTY
    if fault == "labels":
        table.loc[group, "label"] = table.label.map({"late": "on time", "on time": "late"})
    elif fault == "scaled":
        table.loc[group, "weight"] /= 0.454
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    return service.register(model, table, name=name, holdout=parcels(800, seed=1))


def register_misserved(service, name):
    """A sound model, whose bugs were served to it in grams."""
    table, served = parcels(1200, seed=0), parcels(200, seed=2)
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name=name)
    served["weight"] *= 1000
    service.client.report_bugs(model_id, served[model.predict(served[FEATURES]) != served.label])
    return model_id


def register_with_useful_copies(service, name):
    """One feed was loaded four times. The model is so shrunk that it gains from the copies."""
    table = parcels(1200, seed=0)
    table = pd.concat([table, *[table[table.feed == FAULTY]] * 3], ignore_index=True)
    model = tabular(LogisticRegression(C=0.002)).fit(table[FEATURES], table.label)
    return service.register(model, table, name=name, holdout=parcels(800, seed=1))


def register_with_traffic(service, name):
    """A sound model and three weeks of unlabelled traffic. From 18 March, one feed sends grams."""
    table, log = parcels(1200, seed=0), parcels(4200, seed=3).drop(columns="label")
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name=name)
    log["id"] = [f"<i>{number}" for number in log.index]
    log["served_at"] = pd.date_range("2025-03-01", periods=len(log), freq="432s", tz="UTC")
    log.loc[(log.feed == FAULTY) & (log.served_at >= "2025-03-18"), "weight"] *= 1000
    log["probability"] = model.predict_proba(log[FEATURES])[:, 1]
    service.client.send_traffic(model_id, log)
    return model_id
