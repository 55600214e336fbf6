"""Have the product write a small data folder, and record what it answers about it.

python -m tests.compatibility.stored tests/compatibility/folders/NAME
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import pandas as pd
import psutil

from tests.support.servers import Service, as_bugs, until
from tests.support.zoo import draw

LISTS = ("models", "fixes", "diagnoses", "comparisons", "evaluations", "tokens")
PATHS = [
    *(f"/v1/{name}" for name in LISTS),
    *(f"/v1/models/stored:{n}/{part}" for n in (1, 2) for part in ("bugs", "reviews", "suite")),
    *(f"/v1/models/repaired:{n}/{part}" for n in (1, 2, 3) for part in ("reviews", "repairs")),
]
TABLES = [
    *(f"/v1/models/stored:{n}/training-data?corrected=true" for n in (1, 2)),
    *(f"/v1/models/repaired:{n}/training-data?corrected=true" for n in (1, 2, 3)),
    "/v1/models/repaired:1/corrections",
    "/v1/models/repaired:2/learned-edits",
]


def train(X, y, rounds):
    """LightGBM's own format, since that loads in any version of the libraries."""
    settings = {"objective": "binary", "min_data_in_leaf": 5, "num_threads": 1, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(X, y), rounds).model_to_string()


def fill(service):
    (X, y), client = draw("binary", 80), service.client
    table = X.round(2).assign(label=np.where(y, "yes", "no"), row=[f"{n:03}" for n in range(80)])
    booster = train(X.round(2)[:60], y[:60], 4)
    fields = {"name": "stored", "id_column": "row", "classes": ["no", "yes"]}
    model_id = service.register(booster, table[:60], holdout=table[60:], **fields)
    client.report_bugs(model_id, as_bugs(table[:6].drop(columns="row").assign(label="yes")))
    client.close_bug(model_id, "0")
    fix = client.fix(model_id, budget=3, verify="refit", controls=1).result
    made = client.review(model_id, {row.training_id: row.suggested_label for row in fix.ranking})
    client.undo_review(model_id, made[0].id)
    client.save_suite(model_id, [{"name": "all", "kind": "slice", "min": 0.5}])
    client.refit(model_id)
    client.get_evaluation(until(client.evaluations)[0].id, wait=True)
    client.compare(model_id, methods=["analytic"], budgets=[2], trials=1)
    client.create_token("kept", "reviewer")


def fill_repairs(service):
    """One feed swaps its labels, and every feed misses some of a class."""
    random, client = np.random.default_rng(0), service.client
    X = pd.DataFrame(random.normal(size=(450, 2)).round(2), columns=["a", "b"])
    gold = X.assign(feed=random.choice(list("ABCDEF"), 450), label=(X.a > 0).astype(int))
    missed = gold.label.mask(random.random(450) < 0.35, 0)
    table = gold.assign(label=missed.mask(gold.feed == "F", 1 - gold.label))[:300]
    holdout = gold[300:].query("feed != 'F'")
    booster = train(X[:300], table.label, 8)
    model_id = service.register(booster, table, holdout=holdout, name="repaired")
    client.repair(model_id, client.diagnose(model_id).result.causes[0].repair)
    client.repair(model_id, where={"feed": "A"}, scale={"b": 2})
    client.undo_repair(model_id, client.repair(model_id, where={"feed": "B"}, remove=True).id)
    client.remove_rows(model_id, [299])
    client.review(model_id, gold.label[:50].to_dict())
    assert client.refit(model_id, learn_from_reviews=True).result.refit.learning.rows

    week = pd.concat([table[20:], gold[300:340]]).sample(frac=1, random_state=0, ignore_index=True)
    later = service.register(train(week[["a", "b"]], week.label, 8), week, name="repaired")
    client.set_holdout(later, gold[340:])
    client.fix(later, since=model_id)


def write(target):
    with TemporaryDirectory() as scratch:
        with Service(Path(scratch, "data"), 1) as service:
            fill_repairs(service)
            fill(service)
            fresh = service.fix("stored:1", None, budget=3)
            answers = {
                "resources": {path: service.get(path) for path in PATHS},
                "tables": {path: service.http.get(path).text for path in TABLES},
                "ranking": [row["training_id"] for row in fresh["ranking"]],
            }
        with Service(service.folder, 1) as service:  # A job that no worker gets to take.
            [worker] = service.children("modelblame_worker")
            worker.suspend()
            answers["queued"] = service.post_fix("stored:1", None, 0, budget=3).headers["Location"]
            for process in (psutil.Process(service.process.popen.pid), worker):
                process.kill()
        derived = shutil.ignore_patterns("*.npy")
        shutil.copytree(service.folder / "artifacts", target / "data/artifacts", ignore=derived)
        with closing(sqlite3.connect(service.folder / "modelblame.db")) as database:
            database.execute("VACUUM INTO ?", [str(target / "data/modelblame.db")])
    (target / "answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
