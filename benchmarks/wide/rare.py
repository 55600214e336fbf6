"""A class with 2% of the rows, which loses three quarters of its labels in one segment."""

from itertools import product

import numpy as np
from sklearn.base import clone

from benchmarks.wide.scenes import MODELS
from benchmarks.wide.tables import shuffled, some_segment
from tests.support.datasets import tabular

ROWS, POSITIVES, SEGMENT, RELABELLED, BUGS, TOP = 12_000, 0.02, 0.25, 0.75, 40, 100


def rare_scenes(name, make, seeds=2):
    for model, weight, seed in product(
        ("linear", "forest", "boosted"), (None, "balanced"), range(seeds)
    ):
        scene = RareScene(name, model, weight, shuffled(make), seed)
        if len(scene.bugs):
            yield scene


class RareScene:
    """A bug is a missed positive of the segment that the model gets right on the true labels."""

    def __init__(self, table, model, weight, rows, seed):
        self.table, self.kind, self.weight = table, model, weight
        random = np.random.default_rng([seed, list(MODELS).index(model)])
        truth = rows.gold_label.to_numpy(bool)
        inside = some_segment(rows, truth, SEGMENT, random)
        kept = POSITIVES / (1 - POSITIVES) * (~truth).sum() / truth.sum()
        used = np.flatnonzero(~truth | (random.random(len(rows)) < kept))[:ROWS]
        unseen = np.setdiff1d(np.flatnonzero(truth & inside), used)
        X, gold = rows.drop(columns="gold_label"), truth[used]
        self.X, self.inside = X.iloc[used].reset_index(drop=True), inside[used]
        self.wrong = gold & self.inside & (random.random(len(used)) < RELABELLED)
        self.labels = gold & ~self.wrong
        estimator = tabular(clone(MODELS[model][0]).set_params(class_weight=weight))
        if model == "forest":
            estimator[-1].set_params(min_samples_leaf=3)
        self.model, clean = (clone(estimator).fit(self.X, y) for y in (self.labels, gold))
        # Without class weights such a model is deployed at a low threshold, or it finds nothing.
        self.threshold = None if weight else 0.05
        now, ideal = (
            own.predict_proba(X.iloc[unseen])[:, 1] >= (self.threshold or 0.5)
            for own in (self.model, clean)
        )
        self.bugs = X.iloc[unseen[ideal & ~now][:BUGS]]

    def told_the_segment(self):
        """The segment's negatives that the model finds likeliest."""
        chances = self.model.predict_proba(self.X)[:, 1] * (self.inside & ~self.labels)
        return np.argsort(-chances)[:TOP]
