"""A small made-up table with every kind of column, and a pipeline for it."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from tests.support.datasets import tabular
from tests.support.servers import as_bugs

FEATURES = ["hours", "team", "urgent"]
WORDS = np.array(["waiting", "blocked", "again", "printer", "login", "thanks", "quick", "done"])


def tickets(rows=300, seed=0):
    random = np.random.default_rng(seed)
    hours, team = random.gamma(3, 2, rows).round(2), random.choice(["ops", "web", "NA"], rows)
    urgent = random.random(rows) < 0.3
    late = hours + 3 * (team == "ops") - 2 * urgent + random.normal(0, 2, rows) > 7
    words = WORDS[random.integers(0, 6, (rows, 4)) + 2 * ~late[:, None]]
    return pd.DataFrame(
        {
            "ticket": [f"{number:04}" for number in range(rows)],
            "hours": np.where(random.random(rows) < 0.05, np.nan, hours),
            "team": team,
            "urgent": urgent,
            "text": [" ".join(own) for own in words],
            "source": random.choice(["email", "phone"], rows),
            "label": np.where(late, "late", "solved"),
        }
    )


@cache
def ticket_model():
    table = tickets()
    return tabular(LogisticRegression()).fit(table[FEATURES], table.label)


def ticket_errors(count=3):
    """Fresh rows that the model gets wrong, the nearest misses first."""
    fresh = tickets(seed=1)[[*FEATURES, "label"]]
    wrong = fresh[ticket_model().predict(fresh[FEATURES]) != fresh.label]
    sureness = ticket_model().predict_proba(wrong[FEATURES]).max(axis=1)
    return wrong.iloc[np.argsort(sureness)[:count]]


def ticket_bugs(count=3):
    return as_bugs(ticket_errors(count))


def served_tickets(rows, days, seed=5):
    """A serving log from 1 March 2025, evenly spread over some days."""
    log, model = tickets(rows, seed).drop(columns="text"), ticket_model()
    start = pd.Timestamp("2025-03-01", tz="UTC")
    return log.assign(
        served_at=start + pd.to_timedelta(np.arange(rows) * days * 86400 // rows, "s"),
        prediction=model.predict(log[FEATURES]),
        probability=model.predict_proba(log[FEATURES])[:, 1],
    )
