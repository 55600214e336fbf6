"""A network's refit, against a root of the same equations that another solver finds."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import oracles
from tests.support.zoo import cases, fitted
from tests.support.zoo.networks import NETWORKS

NAMES = cases(lambda case: case in NETWORKS.values())
pytestmark = pytest.mark.filterwarnings("ignore")


@NAMES
def test_verification_retrains_the_last_layer_and_says_so(name):
    own = fitted(name)
    result = own.debugger.fix(own.bugs, own.labels, verify="refit", rank_by="gain", budget=20)
    y = own.y.copy()
    for change in result.fix.changes:
        y[int(change.training_id)] = change.new_label
    expected = oracles.last_layer(own, oracles.soft(replace(own, y=y)))
    proof = result.verification
    assert proof.loss_after == pytest.approx(oracles.loss(expected, own.labels), rel=1e-5)
    assert proof.loss_after < proof.loss_before == pytest.approx(result.fix.loss_before)
    assert (proof.retrained, proof.reproduced) == ("last_layer", True)
    assert any("last layer is retrained" in warning for warning in result.warnings)
    assert "the hidden layers, which are held fixed" in result.omits


@NAMES
def test_unchanged_rows_leave_the_layer_where_it_is(name):
    own = fitted(name)
    retrainer = own.debugger._retrainer
    refit = retrainer.fit(retrainer.training.subset(np.arange(len(own.y))[::-1]))
    expected = oracles.outputs_of(own.model, own.bugs)
    np.testing.assert_allclose(refit.predict(own.bugs).outputs, expected, atol=1e-9)


@NAMES
def test_a_search_works_through_the_last_layer(name):
    own = fitted(name)
    proof = own.debugger.fix(own.bugs[:1], own.labels[:1], verify="search").verification
    assert proof.loss_after < proof.loss_before
