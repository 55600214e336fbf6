"""Naive Bayes gives the very shift that a refit does, under each of its settings."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB

from modelblame.adapters.inspection import family_of
from modelblame.model.fit_data import FitData
from tests.support.tasks import task_with


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("model", "slack"),
    [
        (MultinomialNB(alpha=np.linspace(0.01, 1, 12), fit_prior=False), 1e-9),
        (ComplementNB(norm=True), 1e-9),
        (BernoulliNB(binarize=1), 0.02),  # Absences are exact only at the mean weight.
        (GaussianNB(var_smoothing=0.01), 1e-9),
    ],
    ids=lambda value: type(value).__name__,
)
def test_one_relabelling_shifts_the_margins_as_a_refit_does(model, slack, classes):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.7, (120, 12)).astype(float), rng.integers(classes, size=120)
    weights, new = rng.uniform(0.5, 2, 120), (y + 1) % classes

    def margins(labels):
        joint = clone(model).fit(X, labels, weights).predict_joint_log_proba(X[:4])
        return np.diff(joint) if classes == 2 else joint

    family, _ = family_of(
        clone(model).fit(X, y, weights), FitData(X, y, weights, task_with(classes))
    )
    rows, tangents = np.arange(5), task_with(classes).encode(new) - task_with(classes).encode(y)
    shifts = family.jvp(family.prepare(X[:4]), rows, tangents[rows])
    real = np.array([margins(np.where(np.arange(120) == row, new, y)) for row in rows]) - margins(y)
    assert np.abs(shifts - real).max() <= slack * np.abs(real).max()
