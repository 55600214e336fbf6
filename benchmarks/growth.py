"""Time and memory at the usual number of bugs, classes, reviews or versions, and at ten times it.

python -m benchmarks.growth [fixes] [versions] [reviews] [bugs]
"""

import os
import sys
import time
import tracemalloc
import warnings
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
import psutil
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks.report import table
from modelblame import Debugger
from modelblame.arrays import blocks, take
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.web.app import create_app
from modelblame_service.web.context import Host
from tests.support.servers import TOKEN, Service, as_bugs

HEADER = ["What", "From, to", "Time", "Growth", "Memory", "Growth"]


def clusters(rows, classes, seed):
    centres = np.random.default_rng(0).normal(size=(classes, 16))
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    return pd.DataFrame(centres[y] + 1.3 * random.normal(size=(rows, 16))).add_prefix("x"), y


def texts(rows, classes, seed):
    """Twelve words of 1,500 a row, of which a fifth belong to its class."""
    topics = np.random.default_rng(0).integers(1500, size=(classes, 8))
    random, shape = np.random.default_rng(seed), (rows, 12)
    y = random.integers(classes, size=rows)
    own, common = topics[y[:, None], random.integers(8, size=shape)], random.zipf(1.3, shape) % 1500
    words = np.where(random.random(shape) < 0.2, own, common).ravel()
    counts = sparse.csr_matrix((np.ones(len(words)), (np.arange(rows).repeat(12), words)))
    counts.resize(rows, 1500)
    return normalize(counts), y


MODELS = {
    "logistic": (clusters, partial(LogisticRegression, max_iter=50)),
    "logistic on words": (texts, partial(LogisticRegression, max_iter=50)),
    "forest": (clusters, partial(RandomForestClassifier, 20, min_samples_leaf=20, random_state=0)),
    # Without the penalty, 200 classes diverge and have no derivative.
    "LightGBM": (
        clusters,
        partial(LGBMClassifier, n_estimators=10, num_leaves=7, reg_lambda=1, verbose=-1),
    ),
}


def cost(run):
    """The least processor time of three warm calls, and the peak of what one more allocates."""
    times = []
    for _ in range(4):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times[1:]), peak


def line(title, sizes, usual, tenfold):
    cells = [title, sizes]
    for one, ten, scale, unit in zip(usual, tenfold, (1e3, 1e-6), ("ms", "MB"), strict=False):
        digits = int(unit == "MB")
        cells += [
            f"{one * scale:,.{digits}f}, {ten * scale:,.{digits}f} {unit}",
            f"{ten / one:.1f}",
        ]
    return cells + [""] * (len(HEADER) - len(cells))


@cache
def debugger_for(name, rows, classes):
    draw, make = MODELS[name]
    (X, y), (fresh, truth) = draw(rows, classes, 1), draw(20_000, classes, 2)
    model = make().fit(X, y)
    wrong = np.flatnonzero(model.predict(fresh) != truth)
    return Debugger(model, X, y), y, take(fresh, wrong), truth[wrong]


def fix(name, rows=10_000, classes=20, bugs=1, corrections=0, method="analytic"):
    debugger, y, inputs, labels = debugger_for(name, rows, classes)
    reviews = dict(enumerate((y[:corrections] + 1) % classes))
    return cost(partial(debugger.fix, inputs[:bugs], labels[:bugs], reviews=reviews, method=method))


def fixes():
    for name in MODELS:
        title = f"Fix, {name}"
        yield line(title, "20, 200 classes", *(fix(name, classes=k) for k in (20, 200)))
        if name == "LightGBM":
            each = (fix(name, classes=k, method="weighted_jaccard") for k in (20, 200))
            yield line(f"{title}, `weighted_jaccard`", "20, 200 classes", *each)
        each = (fix(name, bugs=count, corrections=4000) for count in (100, 1000))
        yield line(title, "100, 1,000 bugs", *each)
        each = (fix(name, 60_000, bugs=100, corrections=count) for count in (5000, 50_000))
        yield line(title, "5,000, 50,000 reviews", *each)
        debugger_for.cache_clear()


class Reader:
    """The API and its pages in this process, on a running service's data."""

    def __init__(self, service):
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = mkdtemp(dir=service.folder.parent)
        settings = Settings(data_dir=service.folder, admin_token=TOKEN)
        app = create_app(settings)
        app.extensions["modelblame"] = Host(Backend.connect(settings), TOKEN, lambda: True)
        self.client = app.test_client()
        form = self.client.get("/sign-in").text
        csrf = form.split('name="csrf" value="')[1].split('"')[0]
        self.client.post("/sign-in", data={"token": TOKEN, "csrf": csrf})

    def cost(self, path):
        def get():
            answer = self.client.get(path, headers={"Authorization": f"Bearer {TOKEN}"})
            assert answer.status_code == 200, path

        return cost(get)


def served(service, run, times=1):
    """The processor time that the service's processes spend on some work, and no memory."""

    def spent():
        total = 0.0
        for process in service.process.descendants():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # With those of its children that have ended.
        return total

    start = spent()
    for _ in range(times):
        run()
    return ((spent() - start) / times,)


def report(service, model_id, model, seed, count):
    """Bugs that the model gets wrong, and wait until they are checked."""
    rows, _ = clusters(count, 20, seed)
    rows = rows.assign(label=(model.predict(rows) + 1) % 20).rename(lambda n: f"{seed}-{n}")
    for batch in blocks(count, 1000):
        service.client.report_bugs(model_id, as_bugs(rows[batch]))
    service.get(f"/v1/models/{model_id}/bugs?limit=1", wait=300)


def with_reviews(service, reader, scale):
    X, y = clusters(60_000, 20, 1)
    model = LogisticRegression(max_iter=50).fit(X, y)
    model_id = service.register(model, X.assign(label=y), name=f"reviewed-{scale}", wait=300)
    for batch in blocks(5000 * scale, 5000):
        rows = range(batch.start, batch.stop)
        service.client.review(model_id, {str(row): int(y[row] + 1) % 20 for row in rows})
    report(service, model_id, model, 2, 100)
    fix_id = service.client.fix(model_id).id
    return {
        "Fix over HTTP": served(service, partial(service.client.fix, model_id), 5),
        "Model page": reader.cost(f"/models/{model_id}"),
        "Fix page": reader.cost(f"/fixes/{fix_id}"),
    }


def with_bugs(service, reader, scale):
    X, y = clusters(1000, 20, 1)
    model = LogisticRegression().fit(X, y)
    model_id = service.register(model, X.assign(label=y), name=f"reported-{scale}", wait=300)
    reports = partial(report, service, model_id, model, 2, 5000 * scale)
    return {
        "Report and check": served(service, reports),
        "Refit": served(service, partial(service.client.refit, model_id)),
        "Read the refit": reader.cost(f"/v1/models/reported-{scale}:2"),
        "Model page": reader.cost(f"/models/{model_id}"),
        "`/metrics`": reader.cost("/metrics"),
    }


def with_versions(service, reader, scale):
    X, y = clusters(300, 20, 1)
    model = LogisticRegression().fit(X, y)
    while len(service.client.models("versioned")) < 3 * scale:
        model_id = service.register(model, X.assign(label=y), name="versioned", wait=300)
        if model_id == "versioned:1":
            report(service, model_id, model, 2, 1000)
    return {"`/metrics`": reader.cost("/metrics"), "List of models": reader.cost("/")}


def through_service(measure, sizes):
    with TemporaryDirectory() as folder, Service(Path(folder, "data"), 1) as running:
        reader = Reader(running)
        usual, tenfold = (measure(running, reader, scale) for scale in (1, 10))
        return [line(title, sizes, usual[title], tenfold[title]) for title in usual]


PARTS = {
    "fixes": fixes,
    "versions": partial(through_service, with_versions, "3, 30 versions"),
    "reviews": partial(through_service, with_reviews, "5,000, 50,000 reviews"),
    "bugs": partial(through_service, with_bugs, "5,000, 50,000 bugs"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or PARTS:
        table(HEADER, PARTS[part]())
