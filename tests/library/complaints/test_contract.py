"""What every kind of complaint must do. A new kind needs a row in `EXAMPLES`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from modelblame.complaints import KINDS, Bugs, Mean
from modelblame.data.tables.dataset import Dataset
from modelblame.model.links import Link, Logit, Normalised, Share, widen
from modelblame.model.tasks import Predictions
from modelblame.model.tasks.squared_error import SquaredError
from tests.support.tasks import task_with

ROWS = 6
#: For each kind, a complaint about these labelled rows.
EXAMPLES = {
    Bugs: Bugs,
    Mean: lambda rows: Mean(replace(rows, targets=0 * rows.targets), 1.0, 0.01),
}
#: A task, a link, and the number of margins.
MODELS = {
    "values": (SquaredError(tolerance=0.01), Link(), 1),
    "two classes": (task_with(2), Logit(), 1),
    "softmax": (task_with(3), Logit(), 3),
    "votes": (task_with(3), Share(), 3),
    "one against the rest": (task_with(3), Normalised(Logit(), 0.0), 3),
}


class Case:
    def __init__(self, kind, task, link, width):
        self.task, self.link = task, link
        self.margins = np.random.default_rng(0).uniform(0.1, 0.9, (ROWS, width))
        targets = np.arange(ROWS) % task.n_classes if task.is_classifier else np.arange(ROWS) / 2
        rows = Dataset(pd.DataFrame({"x": np.arange(ROWS)}), None, targets, None)
        self.complaint = EXAMPLES[kind](rows)

    def outputs(self, margins):
        means = self.link.mean(margins)
        return widen(means) if self.task.is_classifier else means

    def loss(self, margins):
        return self.complaint.losses(self.task, self.outputs(margins)).sum(axis=-1)

    def predictions(self, outputs):
        return Predictions(outputs, self.task.decide(outputs))


@pytest.fixture(
    params=[(k, m) for k in KINDS for m in MODELS], ids=lambda p: f"{p[0].__name__}-{p[1]}"
)
def case(request):
    kind, model = request.param
    return Case(kind, *MODELS[model])


def test_cotangents_match_a_finite_difference_of_the_loss(case):
    steps = 1e-6 * np.eye(case.margins.size).reshape(-1, *case.margins.shape)
    slopes = (case.loss(case.margins + steps) - case.loss(case.margins - steps)) / 2e-6
    cotangents = case.complaint.cotangents(
        case.task, case.link, case.margins, case.outputs(case.margins)
    )
    assert cotangents.any()
    np.testing.assert_allclose(cotangents, slopes.reshape(case.margins.shape), atol=1e-6)


def test_predicting_what_is_wanted_meets_the_complaint_and_lowers_its_loss(case):
    task, complaint = case.task, case.complaint
    before = case.predictions(case.outputs(case.margins))
    wanted = complaint.wanted(task, before)
    after = case.predictions(
        np.eye(task.n_classes)[wanted] if task.is_classifier else wanted[:, None]
    )
    assert complaint.unmet(task, before).shape == (ROWS,)
    assert complaint.unmet(task, before).any()
    assert not complaint.unmet(task, after).any()
    assert complaint.losses(task, after.outputs).sum() < case.loss(case.margins)
