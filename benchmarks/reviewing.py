"""A simulated reviewer, who gives the rows that a ranking names their gold labels."""

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from tests.support.datasets import load


class TextSet:
    """A default linear model on TF-IDF, and the bugs that better labels would cure.

    A bug is a test error that a model trained on gold labels gets right. For regression, wrong
    means an error above the training RMSE, which is also modelblame's default tolerance.
    """

    def __init__(self, name, bugs, seed=0):
        self._reviewed = self._retrained = None
        self.train, test = load(name)
        self.regression = self.train.label.dtype.kind == "f"
        estimator = Ridge() if self.regression else LogisticRegression()
        self.model = make_pipeline(TfidfVectorizer(), estimator).fit(
            self.train.text, self.train.label
        )
        self.features = self.model[0].transform(self.train.text)
        self.labels, self.gold = self.train.label.to_numpy(), self.train.gold_label.to_numpy()
        ideal = clone(estimator).fit(self.features, self.gold)
        rows, truth = self.model[0].transform(test.text), test.gold_label.to_numpy()
        curable = self.wrong(estimator.predict(rows), truth) & ~self.wrong(
            ideal.predict(rows), truth
        )
        chosen = np.random.default_rng(seed).permutation(np.flatnonzero(curable))[:bugs]
        self.texts, self.rows, self.truth = test.text[chosen].tolist(), rows[chosen], truth[chosen]
        self.before = estimator.predict(self.rows)

    def wrong(self, predicted, truth):
        if not self.regression:
            return predicted != truth
        residuals = self.model[-1].predict(self.features) - self.labels
        return np.abs(predicted - truth) > np.sqrt(np.mean(residuals**2))

    def after_review(self, bug, reviewed):
        """The bug's prediction once the model is retrained with these rows corrected."""
        key = tuple(sorted(reviewed))
        if key != self._reviewed:
            labels = self.labels.copy()
            labels[reviewed] = self.gold[reviewed]
            self._reviewed, self._retrained = key, clone(self.model[-1]).fit(self.features, labels)
        return self._retrained.predict(self.rows[bug])[0]
