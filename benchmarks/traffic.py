"""Plant a fault in a later week's traffic. Are its side, its kind and its column named?

python -m benchmarks.traffic [--tuning] [--seeds N ...] [--evidently PYTHON] [TABLE ...]

The model is trained on a table's first 60%. The traffic is a later week, and the two weeks before
it. A fault starts with that week, in all rows or in one source of three, and a leak is in all three
weeks. Each incident is asked with labels and without. The thresholds were chosen on the tables of
`--tuning`.
"""

import argparse
import json
import subprocess
import sys
import warnings
import zlib
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks import incidents
from benchmarks.report import table
from modelblame import Debugger

SERVING = ("scaled", "offset", "swapped", "recoded", "stuck")
SIDES = dict.fromkeys(SERVING, "serving") | {
    "leak": "training",
    "drift": "world",
    "uncovered": "world",
}
REPORTED, TUNING = (
    ("bike_sharing", "electricity", "flights", "california_housing"),
    ("new_york", "new_york_late", "temperature", "hotel"),
)
HARM, WEEK, HONEST_WEEKS = 0.05, pd.Timedelta(days=7), 3


class Scene:
    def __init__(self, name, kind, seed):
        self.name, self.kind, self.seed = name, kind, seed
        self.source = (incidents.REPORTED | incidents.TUNING)[name]
        rows = incidents.with_provenance(self.source, self.random(""))
        self.rows = rows.assign(source=self.random("sources").choice(list("ABF"), len(rows)))
        self.features = [n for n in rows if n not in ("label", *incidents.PROVENANCE)]
        self.end = rows.date.dt.normalize().quantile(0.6, "nearest")
        self.usual = self.trained(self.rows, self.features)

    def random(self, purpose):
        return np.random.default_rng([self.seed, zlib.crc32(f"{self.kind}{purpose}".encode())])

    def trained(self, rows, features):
        """The model and its Debugger, which has a holdout from the training period."""
        rows = rows[rows.date < self.end]
        held = self.random("holdout").random(len(rows)) < 0.15
        train, holdout = rows[~held], rows[held]
        model = clone(incidents.model_for(rows, self.kind)).fit(train[features], train.label)
        X, X_holdout = (own[[*features, "source", "date"]] for own in (train, holdout))
        held = X_holdout, holdout.label
        return model, Debugger(model, X, train.label, holdout=held, feature_columns=features)

    def weeks(self, rows, random):
        """Three weeks of traffic, and which rows are of the last."""
        days = (self.rows.date.max() - self.end - 3 * WEEK).days
        start = self.end + pd.Timedelta(days=int(random.integers(0, days)))
        rows = rows[(rows.date >= start) & (rows.date < start + 3 * WEEK)]
        return rows, (rows.date >= start + 2 * WEEK).to_numpy()

    def loss(self, model, rows):
        X = rows[model.feature_names_in_]
        if not hasattr(model, "classes_"):
            return ((model.predict(X) - rows.label) ** 2).mean()
        given = model.predict_proba(X)[
            np.arange(len(X)), np.searchsorted(model.classes_, rows.label)
        ]
        return -np.log(given.clip(1e-6)).mean()

    def incident(self, fault, in_segment):
        """The model, the traffic, its last week, the columns and the harm. None if unsuited."""
        random = self.random(f"{self.name}{fault}{in_segment}")
        (model, debugger), (clean, last) = self.usual, self.weeks(self.rows, random)
        marked, columns = last & ((clean.source == "F") | (not in_segment)).to_numpy(), []
        rows, ideal = clean, self.loss(model, clean[last])
        if fault in SERVING:
            spoilt = incidents.planted(fault, self.source, clean, marked, random, labels_too=False)
            if spoilt is None:
                return None
            rows, columns = spoilt
        elif fault == "drift":
            rows = drifted(clean, marked, self.source.amounts[0], random)
        elif in_segment:
            return None
        elif fault == "leak":
            labels = (
                pd.factorize(self.rows.label, sort=True)[0]
                if hasattr(model, "classes_")
                else self.rows.label
            )
            leaking = self.rows.assign(
                late=labels + random.normal(0, 0.3 * labels.std(), len(labels))
            )
            model, debugger = self.trained(leaking, [*self.features, "late"])
            rows, columns = clean.assign(late=0.0), ["late"]
        elif fault == "uncovered":  # The training table lacks the high values, and so did traffic.
            columns = [name := self.source.amounts[random.integers(2)]]
            limit = clean[name][last].quantile(0.7)
            model, debugger = self.trained(self.rows[self.rows[name] <= limit], self.features)
            kept = last | (clean[name] <= limit).to_numpy()
            rows, last = clean[kept], last[kept]
        return debugger, rows, last, columns, self.loss(model, rows[last]) / ideal - 1

    def ask(self, debugger, rows, labelled):
        X = rows.drop(columns=["label", "annotator", "faulty"], errors="ignore")
        X = X.rename(columns={"date": "served_at"})
        return debugger.diagnose(traffic=(X, rows.label) if labelled else X).causes


def drifted(rows, marked, column, random):
    """The labels come to depend on one amount in another way."""
    push = (rows[column].rank(pct=True) - random.choice([0, 0.5])) * random.choice([-1, 1])
    if rows.label.dtype.kind == "f":
        return rows.assign(label=rows.label + 3 * rows.label.std() * push * marked)
    low, high = np.sort(rows.label.unique())
    moved = marked & (random.random(len(rows)) < 1.5 * push.abs())
    return rows.assign(label=rows.label.mask(moved, np.where(push > 0, high, low)))


def evidently_flags(python, files):
    script, quiet = Path(__file__).with_name("evidently_flags.py"), {"DO_NOT_TRACK": "1"}
    done = subprocess.run(
        [python, "-I", script, *files], check=True, stdout=subprocess.PIPE, env=quiet
    )
    return dict(zip(files, json.loads(done.stdout), strict=True))


def outcomes(scene, faults, folder):
    honest = [(f"honest {n}", False) for n in range(HONEST_WEEKS * ("honest" in faults))]
    planted = product([own for own in SIDES if own in faults], (False, True))
    for fault, in_segment in [*honest, *planted]:
        incident = scene.incident(fault, in_segment)
        if incident is None or (fault in SIDES and incident[-1] < HARM):
            continue
        debugger, rows, last, columns, harm = incident
        file = f"{folder}/{scene.name} {scene.kind} {scene.seed} {fault} {in_segment}.parquet"
        rows[[*scene.features, *columns[: fault == "leak"]]].assign(is_last=last).to_parquet(file)
        for labelled in (True, False)[: 1 if SIDES.get(fault) == "world" else 2]:
            causes = scene.ask(debugger, rows, labelled)
            told = [(own.side, own.fault, own.column) for own in causes[:1]]
            yield {
                "fault": fault.split()[0],
                "segment": in_segment,
                "labelled": labelled,
                "harm": harm,
                "columns": [*map(str, columns)],
                "right": any(
                    own == (SIDES.get(fault), fault, n) for own in told for n in columns or [None]
                ),
                "any": bool(causes),
                "repaired": fault in SERVING and any(own.proven and own.repair for own in causes),
                "file": file,
                "said": [
                    f"{own.side} {own.fault} {own.proven} {own.where} {own.evidence[:130]}"
                    for own in causes
                ],
            }


def report(found):
    def cell(own, name):
        return f"{own[name].sum()} of {len(own)}" if len(own) else ""

    def line(title, own, name):
        flagged = own[own.labelled & own["flags"].notna()]
        counts = [f"{flagged['flags'].map(len).median():.0f}" if len(flagged) else ""]
        hits = sum(
            bool(set(a) & set(b)) if a else bool(b)
            for a, b in zip(flagged["columns"], flagged["flags"], strict=True)
        )
        return [
            title,
            cell(own[own.labelled], name),
            cell(own[~own.labelled], name),
            f"{hits} of {len(flagged)}",
            *counts,
        ]

    faulty = found[found.fault != "honest"]
    lines = [
        line(fault, own, "right") for fault, own in (*faulty.groupby("fault"), ("All", faulty))
    ]
    for name, own in found[found.fault == "honest"].groupby("table"):
        lines.append(line(f"Untouched weeks of {name} with any cause", own, "any"))
    table(["Incident", "With labels", "Without", "Evidently flags", "Columns flagged"], lines)
    print(f"{found.repaired.sum()} serving incidents got a proven training repair.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--evidently", metavar="PYTHON", help="of an environment that has it")
    parser.add_argument("--seeds", type=int, nargs="+", default=[16])
    parser.add_argument("--kinds", nargs="+", default=["linear", "boosted"])
    parser.add_argument("--faults", nargs="+", default=["honest", *SIDES])
    parser.add_argument("--save", type=argparse.FileType("a"), default=sys.stderr)
    asked, found = parser.parse_args(), []
    names = asked.tables or (TUNING if asked.tuning else REPORTED)
    with TemporaryDirectory() as folder:
        for seed, name, kind in product(asked.seeds, names, asked.kinds):
            for own in outcomes(Scene(name, kind, seed), asked.faults, folder):
                found.append({"table": name, "kind": kind, "seed": seed} | own)
                print(json.dumps(found[-1], default=float), file=asked.save, flush=True)
        files = sorted({own["file"] for own in found})
        flags = evidently_flags(asked.evidently, files) if asked.evidently else {}
    report(pd.DataFrame([own | {"flags": flags.get(own["file"])} for own in found]))
