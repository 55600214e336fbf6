"""What carrying decisions, and comparing two tables, add to a registration.

python -m benchmarks.versions_speed [ROWS REVIEWS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lightgbm import LGBMClassifier

from benchmarks.report import table
from benchmarks.speed import peak_memory, seconds
from tests.support.datasets import FLIGHT_FEATURES, flights
from tests.support.servers import Service, as_bugs, as_bytes


def weeks(rows):
    """Flights drawn with replacement, so that most have twins. A week later a tenth are others."""
    train, test = flights()
    drawn = train.sample(rows + rows // 10, replace=True, random_state=0).reset_index(drop=True)
    drawn["flight"] = "f" + drawn.index.astype(str)
    later = drawn[rows // 10 :].sample(frac=1, random_state=0).reset_index(drop=True)
    return drawn[:rows], later, as_bugs(test[:20])


def measured(service, function, *arguments, **keywords):
    with peak_memory(service) as peak:
        return seconds(function, *arguments, **keywords), peak[0] / 1e6


def lines(service, old, new, bugs, reviews, id_column):
    name, fields = f"by-{id_column}", {"id_column": id_column} if id_column else {}
    models = [
        as_bytes(LGBMClassifier(verbose=-1, random_state=0).fit(own[FLIGHT_FEATURES], own.label))
        for own in (old, new)
    ]
    old, new = (own if id_column else own.drop(columns="flight") for own in (old, new))
    first = service.register(models[0], old, name=name, wait=300, **fields)
    chosen = np.random.default_rng(0).choice(len(old), reviews, replace=False)
    for rows in np.array_split(chosen, -(-reviews // 10_000)):
        ids = old.flight[rows] if id_column else rows
        service.client.review(first, dict(zip(ids, 1 - old.label[rows], strict=True)))
    files, fields = (models[1], as_bytes(new)), {"name": name, "wait": 300, **fields}
    plain = measured(service, service.register, *files, carry_reviews="false", **fields)
    service.client.delete("models", f"{name}:2")
    carrying = measured(service, service.register, *files, **fields)
    print(service.client.model(name).result.carried)
    yield id_column, "registration", f"{plain[0]:.1f} s", f"{plain[1]:,.0f} MB"
    yield (
        id_column,
        f"with {reviews:,} reviews to carry",
        *(f"{own / unit:.2f} times" for own, unit in zip(carrying, plain, strict=True)),
    )
    for title in ("the first fix with `since`", "the second"):
        fix = measured(service, service.fix, name, bugs, since=first, wait=300)
        yield id_column, title, *(f"{a / b:.2f} times" for a, b in zip(fix, plain, strict=True))


if __name__ == "__main__":
    rows, reviews = map(int, sys.argv[1:] or (5_000_000, 50_000))
    tables = weeks(rows)
    with TemporaryDirectory() as folder, Service(Path(folder, "data")) as running:
        each = (line for key in ("flight", None) for line in lines(running, *tables, reviews, key))
        table(["Id column", "Job", "Time", "Peak memory"], each)
