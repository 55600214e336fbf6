"""Plant a fault in a group of rows. Is it named, and how much of its harm does the repair win back?

python -m benchmarks.causes [--tuning] [--seeds N] [--first-seed N] [--no-peers] [TABLE ...]

The thresholds were chosen on the tables of `--tuning`. Losses are on test rows, which the product
never sees. Half of the 30 bugs have nothing to do with the fault.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone
from sliceline.slicefinder import Slicefinder

from benchmarks import incidents
from benchmarks.report import table
from benchmarks.review import cleanlab_order
from modelblame.debugger import Debugger
from tests.support.changes import positions

BUGS, REVIEWS, HARM, MATCH = 30, 100, 0.02, 0.75


class Scene:
    def __init__(self, source, kind, seed):
        self.source, self.random = source, np.random.default_rng([seed, kind == "linear"])
        self.clean, self.holdout, self.test = incidents.with_provenance(source, self.random)
        self.template = incidents.model_for(self.clean, kind)
        self.features = [n for n in self.clean if n not in ("label", *incidents.PROVENANCE)]
        self.ideal = self.fit(self.clean)

    def fit(self, rows):
        return clone(self.template).fit(rows[self.features], rows.label)

    def losses(self, model, rows):
        if not hasattr(model, "classes_"):
            return (model.predict(rows[self.features]) - rows.label.to_numpy()) ** 2
        chances = model.predict_proba(rows[self.features])
        return -np.log(
            chances[np.arange(len(rows)), np.searchsorted(model.classes_, rows.label)].clip(1e-6)
        )

    def debug(self, model, train, holdout):
        """The debugger, the bugs, and their diagnosis."""
        now, ideal = (self.losses(m, self.holdout) for m in (model, self.ideal))
        unrelated = self.random.permutation(np.argsort(-ideal)[: len(ideal) // 10])
        bugs = self.holdout.iloc[
            np.union1d(np.argsort(ideal - now)[: BUGS // 2], unrelated[: BUGS // 2])
        ]
        debugger = Debugger(
            model,
            train.drop(columns="label"),
            train.label,
            holdout=(holdout.drop(columns="label"), holdout.label),
            feature_columns=self.features,
        )
        return debugger, bugs, debugger.diagnose(bugs[self.features], bugs.label)

    def false_alarms(self):
        causes = self.debug(self.ideal, self.clean, self.holdout)[2].causes
        for cause in causes:
            print(
                "  clean:", cause.proven, cause.repair.model_dump(), cause.evidence, file=sys.stderr
            )
        return any(cause.proven for cause in causes), bool(causes)

    def incident(self, fault, peers):
        """By tool: whether it names the group, and the share of harm won back. None if mild."""
        query, by_feature = incidents.draw_group(self.source, self.random, fault != "duplicates")
        spoil = incidents.spoiler(fault, self.source, self.clean, self.random)
        train, holdout = spoil(self.clean, self.clean.eval(query)), self.holdout
        if not by_feature and fault != "duplicates" and self.random.random() < 0.5:
            holdout = spoil(holdout, holdout.eval(query))  # It came from the same feeds.
        model, planted = self.fit(train), train.eval(query).to_numpy()
        broken, ideal = (self.losses(m, self.test).mean() for m in (model, self.ideal))
        if broken < (1 + HARM) * ideal:
            return None

        def won_back(rows):
            after = self.losses(self.fit(rows), self.test).mean()
            return round(float((broken - after) / (broken - ideal)), 3)

        def matches(rows):
            return bool((rows & planted).sum() / (rows | planted).sum() >= MATCH)

        debugger, bugs, result = self.debug(model, train, holdout)
        found = {"modelblame": (False, 0.0)}
        for cause in result.causes[:1]:
            named = debugger.corrected(repairs=[{"where": cause.where, "remove": True}])
            repaired = debugger.corrected(repairs=[cause.repair])
            found["modelblame"] = matches(~train.index.isin(named.index)), won_back(repaired)
        if peers:
            reviewed = positions(
                debugger.fix(bugs[self.features], bugs.label, limit=REVIEWS), REVIEWS
            )
            found["100 reviews"] = False, won_back(self.reviewed(train, reviewed))
            for name, rows in self.peers(model, train, planted.sum()).items():
                found[name] = matches(rows), won_back(train[~rows]) if rows.mean() < 0.9 else 0.0
        said = [(c.fault, c.proven, c.repair.model_dump()) for c in result.causes]
        print(
            f"  {fault}, {query}, harm {broken / ideal - 1:.2f}, {found}: {said}",
            file=sys.stderr,
            flush=True,
        )
        return found

    def reviewed(self, train, rows):
        """A reviewer knows the true label, and sees no fault in a feature."""
        rows, train = rows[rows < len(self.clean)], train.copy()
        train.loc[rows, "label"] = self.clean.label[rows]
        return train

    def peers(self, model, train, size):
        """The rows that each would drop. cleanlab is told how many were planted."""
        features, labels = model[:-1].transform(train[self.features]), train.label.to_numpy()
        # Its default score for values is quadratic in the rows.
        order = cleanlab_order(self.template[-1], features, labels, "residual")
        doubted = train.index.isin(order[:size])
        columns = train.drop(columns=["label", "text"], errors="ignore")
        binned = columns.apply(
            lambda c: (
                pd.factorize(
                    pd.qcut(c, 10, duplicates="drop")
                    if c.nunique() > 30 and c.dtype.kind in "iufM"
                    else c
                )[0]
                + 2
            )
        )
        finder = Slicefinder(k=1, max_l=2, min_sup=len(train) // 100, alpha=0.9, verbose=False)
        finder.fit(binned.to_numpy(), self.losses(model, train))
        sliced = (
            finder.transform(binned.to_numpy())[:, 0] > 0
            if len(finder.top_slices_)
            else doubted & False
        )
        return {"cleanlab": doubted, "sliceline": sliced}


def report(outcomes, alarms):
    def cell(own):
        named, won = np.transpose(own)
        return f"{named.sum():.0f} of {len(own)}, {np.median(won):.0%}"

    orders = list(next(iter(outcomes.values()))[0])
    pooled = {
        "All label faults": incidents.LABEL_FAULTS,
        "All feature faults": incidents.FEATURE_FAULTS,
    }
    lines = {
        **outcomes,
        **{
            title: [o for f in faults for o in outcomes.get(f, ())]
            for title, faults in pooled.items()
        },
    }
    table(
        ["Fault", *orders],
        (
            [fault, *(cell([o[order] for o in own]) for order in orders)]
            for fault, own in lines.items()
            if own
        ),
    )
    proven, listed = np.sum(alarms, axis=0)
    print(f"\nOf {len(alarms)} clean tables, {proven} got a proven cause and {listed} any cause.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=3)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    asked = parser.parse_args()
    sources = incidents.TUNING if asked.tuning else incidents.REPORTED
    outcomes, alarms = defaultdict(list), []
    for seed, name, kind in product(
        range(asked.first_seed, asked.first_seed + asked.seeds),
        asked.tables or sources,
        ("linear", "boosted"),
    ):
        print(name, kind, seed, file=sys.stderr, flush=True)
        scene = Scene(sources[name], kind, seed)
        alarms.append(scene.false_alarms())
        for fault in incidents.faults_of(scene.source, scene.clean):
            if (found := scene.incident(fault, asked.peers)) is not None:
                outcomes[fault].append(found)
    report(outcomes, alarms)
