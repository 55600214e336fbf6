"""Plant a fault in a group of rows. Is it named, and how much of its harm does the repair win back?

python -m benchmarks.causes [--tuning] [--seeds N ...] [--faults NAME ...] [--save FILE] [TABLE ...]

The thresholds were chosen on the tables of `--tuning`. The holdout comes from the same pipeline as
the training rows, and so shares their fault. The bugs are the 100 worst errors on clean, later
rows. Harm is measured on other such rows, which the product never sees.
"""

import argparse
import json
import sys
import warnings
import zlib
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks import incidents
from benchmarks.report import table
from modelblame import Debugger

BUGS, HARM, MATCH = 100, 0.02, 0.75
#: The shares of a table, in time order: the pipeline's rows, those with the bugs, and test rows.
PIPELINE, PRODUCTION = 0.7, 0.1
HOLDOUT = 0.2


class Scene:
    """Odd seeds draw the holdout at random, and even ones take the pipeline's newest rows."""

    def __init__(self, name, source, kind, seed):
        self.name, self.source, self.kind, self.seed = name, source, kind, seed
        random = self.random("")
        rows = incidents.with_provenance(source, random)
        self.features = [n for n in rows if n not in ("label", *incidents.PROVENANCE)]
        self.template, cut = incidents.model_for(rows, kind), int(PIPELINE * len(rows))
        self.pipeline, later = rows[:cut], rows[cut:]
        served = random.random(len(later)) < PRODUCTION / (1 - PIPELINE)
        self.production, self.test = later[served], later[~served]
        self.held = (random.random(cut) if seed % 2 else np.linspace(1, 0, cut)) < HOLDOUT
        self.ideal = self.fit(self.pipeline[~self.held])

    def random(self, purpose):
        return np.random.default_rng([self.seed, zlib.crc32(f"{self.kind}{purpose}".encode())])

    def fit(self, rows):
        return clone(self.template).fit(rows[self.features], rows.label)

    def losses(self, model, rows):
        if not hasattr(model, "classes_"):
            return (model.predict(rows[self.features]) - rows.label.to_numpy()) ** 2
        chances = model.predict_proba(rows[self.features])
        given = chances[np.arange(len(rows)), np.searchsorted(model.classes_, rows.label)]
        return -np.log(given.clip(1e-6))

    def debugger(self, model, train, holdout):
        X, X_holdout = (rows[[*self.features, *incidents.PROVENANCE]] for rows in (train, holdout))
        held = X_holdout, holdout.label
        return Debugger(model, X, train.label, holdout=held, feature_columns=self.features)

    def bugs(self, model):
        worst = self.production.iloc[np.argsort(-self.losses(model, self.production))[:BUGS]]
        return worst[self.features], worst.label

    def clean(self):
        """A diagnosis of the clean table, and one since a version without its newest tenth."""
        train, holdout = self.pipeline[~self.held], self.pipeline[self.held]
        debugger, earlier = self.debugger(self.ideal, train, holdout), train[: len(train) * 9 // 10]
        since = self.debugger(self.fit(earlier), earlier, holdout)
        for fault, options in (("clean", {}), ("clean since", {"since": since})):
            causes = debugger.diagnose(*self.bugs(self.ideal), **options).causes
            proven = any(cause.proven for cause in causes)
            yield {"fault": fault, "any": bool(causes), "false": proven, "said": said(causes)}

    def incident(self, fault):
        """None if it cannot be planted, or does too little harm to count."""
        random = self.random(self.name + fault)
        rows, marked = incidents.with_group(self.pipeline, ~self.held, fault, random)
        if (spoilt := incidents.planted(fault, self.source, rows, marked, random)) is None:
            return None
        (rows, columns), ideal = spoilt, self.losses(self.ideal, self.test).mean()
        train, holdout = (rows[self.held[rows.index] == own] for own in (False, True))
        model = self.fit(train := train.reset_index(drop=True))
        broken = self.losses(model, self.test).mean()
        if broken < (1 + HARM) * ideal and fault not in incidents.UNNAMED:
            return None
        debugger = self.debugger(model, train, holdout)
        result = debugger.diagnose(*self.bugs(model))
        found = {"fault": fault, "right": False, "won": 0.0, "false": False, "worse": False}
        for place, cause in enumerate(result.causes):
            named = np.zeros(len(train), dtype=bool)
            if cause.repair is not None:
                kept = debugger.corrected(repairs=[{"where": cause.where, "remove": True}])
                named = ~train.index.isin(kept.index)
            overlap = (named & train.faulty).sum() / (named | train.faulty).sum()
            story = cause.fault == fault and cause.column in (columns or [None])
            found["false"] |= cause.proven and not (story and train.faulty[named].mean() > 0.5)
            if cause.repair is not None and (cause.proven or not place):
                after = self.losses(debugger.refit(repairs=[cause.repair]), self.test).mean()
                found["worse"] |= cause.proven and self.beyond_noise(after, broken, train)
                if not place:
                    found["right"] = bool(story and overlap >= MATCH)
                    found["won"] = (broken - after) / (broken - ideal)
                    found["proven"], found["overlap"] = cause.proven, overlap
        group = train[train.faulty]
        planted = f"{columns} {len(group)} rows of {group.source.nunique()} sources"
        planted += f" from {group.date.min():%F} to {group.date.max():%F}"
        facts = {"harm": broken / ideal - 1, "refits": result.refits, "planted": planted}
        return found | facts | {"any": bool(result.causes), "said": said(result.causes)}

    def beyond_noise(self, after, before, train):
        """The noise of retraining is taken from refits that each lack a random 2% of the rows."""
        if after <= before:
            return False
        refits = (self.fit(train.sample(frac=0.98, random_state=n).sort_index()) for n in range(4))
        luck = [self.losses(own, self.test).mean() for own in refits]
        return bool(after > max(before, np.mean(luck)) + 3 * np.std(luck, ddof=1))


def said(causes):
    return [
        f"{cause.fault} {'proven' if cause.proven else 'lead'} "
        f"{str((cause.repair or cause.correction).model_dump(mode='json'))[:170]}"
        for cause in causes
    ]


def report(found):
    def line(title, own):
        shares = [f"{own.right.mean():.0%}", f"{own.won.median():.0%}"]
        return [
            title,
            len(own),
            *shares,
            *(own[n].eq(True).sum() for n in ("proven", "false", "worse")),
        ]

    named = found[found.fault.isin(incidents.FAULTS)]
    groups = {
        **dict(list(named.groupby("fault"))),
        "All faults of labels": named[named.fault.isin(incidents.LABEL_FAULTS)],
        "All": named,
    }
    columns = [
        "Fault",
        "Incidents",
        "Right",
        "Won back",
        "Proven",
        "Proven, false",
        "Proven, worse",
    ]
    table(columns, (line(title, own) for title, own in groups.items() if len(own)))
    for fault, own in found[~found.fault.isin(incidents.FAULTS)].groupby("fault"):
        print(f"{fault}: of {len(own)}, {own['false'].sum()} proven, {own['any'].sum()} any cause")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    everything = ["clean", *incidents.FAULTS, *incidents.UNNAMED]
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[31, 32, 33])
    parser.add_argument("--kinds", nargs="+", default=["linear", "boosted"])
    parser.add_argument("--faults", nargs="+", choices=everything, default=everything)
    parser.add_argument("--save", type=argparse.FileType("a"), default=sys.stderr)
    asked = parser.parse_args()
    sources, found = incidents.TUNING if asked.tuning else incidents.REPORTED, []
    for seed, name, kind in product(asked.seeds, asked.tables or sources, asked.kinds):
        scene = Scene(name, sources[name], kind, seed)
        for fault in asked.faults:
            for own in scene.clean() if fault == "clean" else filter(None, [scene.incident(fault)]):
                found.append({"table": name, "kind": kind, "seed": seed} | own)
                print(json.dumps(found[-1], default=float), file=asked.save, flush=True)
    report(pd.DataFrame(found))
