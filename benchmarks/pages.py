"""Every screen, with 1,000 versions, 100,000 bugs and 50,000 reviews, and with a hundredth of each.

python -m benchmarks.pages

Both services hold the same model and jobs. Their requests take turns.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.linear_model import LogisticRegression
from sqlalchemy import insert, inspect

from benchmarks.growth import clusters
from benchmarks.report import table
from modelblame.arrays import blocks
from modelblame_service.domain.versions import models
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord
from tests.support.servers import TOKEN, Service, as_bugs, until
from tests.support.visitor import Visitor

ROUNDS = 31


def add_versions(service, count):
    """Copies of the first version's records, half under its name and half under others."""

    def copy(record, **changes):
        names = (column.key for column in inspect(type(record)).columns if column.key != "key")
        return {name: getattr(record, name) for name in names} | changes

    with Backend.connect(Settings(data_dir=service.folder)).database.writing() as session:
        job = models.find(session, "main:1")
        for number in range(2, count):
            name = "main" if number % 2 else f"other-{number}"
            own = copy(job.model, name=name, version=number, job_id=f"copy-{number}")
            key = session.scalar(insert(ModelRecord).values(own).returning(ModelRecord.key))
            session.execute(insert(JobRecord).values(copy(job, id=own["job_id"], model_key=key)))


def fill(service, scale):
    """The screens' addresses."""
    client, (X, y), (fresh, truth) = service.client, clusters(60_000, 5, 1), clusters(1000, 5, 2)
    model, holdout = LogisticRegression(max_iter=50).fit(X, y), fresh.assign(label=truth)
    own = service.register(model, X.assign(label=y), name="main", holdout=holdout, wait=300)
    errors = holdout[model.predict(fresh) != truth][:10]
    jobs = {
        "fixes": client.fix(own, errors),
        "diagnoses": client.diagnose(own, errors, max_refits=0),
        "evaluations": client.evaluate(own, [{"name": "all", "kind": "slice", "min": 1}]),
    }
    add_versions(service, 10 * scale)
    rows = clusters(1000 * scale, 5, 3)[0].round(3)
    rows = rows.assign(label=(model.predict(rows) + (np.arange(len(rows)) >= 30)) % 5)
    for batch in blocks(len(rows), 1000):
        client.report_bugs(own, as_bugs(rows[batch].rename("bug-{:06}".format)))
    for batch in blocks(500 * scale, 5000):
        client.review(own, {row: int(y[row]) for row in range(batch.start, batch.stop)})
    refit = client.refit(own).id
    for version in (own, refit):
        until(lambda v=version: service.get(f"/v1/models/{v}/bugs?status=fixed")["items"], 600)
    return {
        "Models": "/",
        "Models, searched": "/?search=main&order=name",
        "Versions": "/?name=main",
        "A version": f"/models/{own}",
        "Its fixed bugs, which are the oldest": f"/models/{own}?status=fixed",
        "Its open bugs by id": f"/models/{own}?status=open&order=id",
        "A search for one bug": f"/models/{own}?search=bug-000007",
        "A search that all match": f"/models/{own}?search=bug",
        "A refit": f"/models/{refit}",
        "Reviews": f"/models/{own}/reviews",
        "Reviews of one row": f"/models/{own}/reviews?search=7",
        "Removals, of which there are none": f"/models/{own}/reviews?status=removed",
        "New labels, likewise": f"/models/{own}/reviews?status=relabelled",
        "Undone reviews, likewise": f"/models/{own}/reviews?status=undone",
        **{f"One of the {kind}": f"/{kind}/{job.id}" for kind, job in jobs.items()},
    }


def lines(services):
    screens = [fill(service, scale) for service, scale in zip(services, (1, 100), strict=True)]
    visitors = [Visitor(service, TOKEN) for service in services]
    for visitor, own in zip(visitors, screens, strict=True):
        for path in own.values():
            until(lambda v=visitor, p=path: 'data-refresh="1"' not in v.get(p).text, 600, 1)
    for title in screens[0]:
        times = [
            [
                v.get(own[title]).raise_for_status().elapsed
                for v, own in zip(visitors, screens, strict=True)
            ]
            for _ in range(ROUNDS)
        ]
        small, large = (median(side).total_seconds() for side in zip(*times, strict=True))
        yield title, f"{1000 * small:.0f} ms", f"{1000 * large:.0f} ms", f"{large / small:.2f}"


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        Service(Path(folder, "small"), 1) as few,
        Service(Path(folder, "large"), 1) as many,
    ):
        table(["Screen", "A hundredth", "In full", "Ratio"], lines([few, many]))
