"""What every family owes, checked on every case in the zoo."""

import numpy as np
import pytest
from scipy import sparse

from modelblame import Debugger
from modelblame.adapters import ADAPTERS, NETWORK_LIBRARIES
from modelblame.adapters.inspection import as_estimator, is_network, submodels_of
from modelblame.adapters.scikit_learn import FAMILIES
from modelblame.adapters.scikit_learn.combined import COMBINATIONS
from modelblame.influence.family import reconcile
from tests.support import oracles
from tests.support.refits import probabilities
from tests.support.zoo import CASES, cases, draw, fit, fitted

pytestmark = pytest.mark.filterwarnings("ignore")


def regression(case):
    return case.task in ("value", "count")


def test_every_family_has_a_case():
    covered = set(NETWORK_LIBRARIES)  # They all come to a Head.
    for case in CASES.values():
        try:
            model = case.unwrap(fit(case, *draw(case.task, 100), None))
        except pytest.skip.Exception:
            continue
        if is_network(model):
            continue
        for kind in type(submodels_of(as_estimator(model))[0].estimator).__mro__:
            library = kind.__module__.split(".")[0]
            covered |= {library, f"{library}.{kind.__name__}"}
    assert {*FAMILIES, *COMBINATIONS, *ADAPTERS} <= covered


@cases()
def test_it_registers_with_the_expected_method_and_table_check(name):
    own = fitted(name)
    assert own.debugger.methods[0] == own.case.best
    assert own.debugger.table_check == own.case.check
    result = own.debugger.fix(own.bugs, own.labels)
    assert result.method == own.case.best
    assert (result.exactness == "heuristic") == (own.case.best != "analytic")
    assert any("no analytic method" in w for w in result.warnings) == (own.case.best != "analytic")


@cases()
@pytest.mark.slow
def test_shuffled_labels_never_verify_and_every_fix_warns(name):
    own = fitted(name)
    shuffled = np.random.default_rng(0).permutation(own.y)
    debugger = Debugger(own.case.unwrap(own.model), own.X, shuffled, sample_weight=own.weights)
    assert debugger.table_check != "verified"
    assert any("table" in warning for warning in debugger.fix(own.bugs, own.labels).warnings)


@cases()
@pytest.mark.slow
def test_every_method_gives_a_well_formed_result(name):
    own = fitted(name)
    for method in own.debugger.methods:
        for rank_by in ("expected_gain", "gain"):
            options = {"method": method, "rank_by": rank_by, "budget": 8, "limit": 6}
            result = own.debugger.fix(own.bugs, own.labels, ids=list("vwxyz"), **options)
            ids = [row.training_id for row in result.ranking]
            order = [(-row.score, int(row.training_id)) for row in result.ranking]
            changed = [change.training_id for change in result.fix.changes]
            assert 0 < len(ids) == len(set(ids))
            assert order == sorted(order)
            assert 0 < len(changed) <= 8
            assert set(ids[6:]) <= set(changed) <= set(ids)
            assert rank_by == "gain" or len(ids) <= 6
            assert all(
                c.label == own.y[int(c.training_id)] != c.new_label for c in result.fix.changes
            )
            assert all(
                0 <= row.doubt <= 1 and set(row.helps) <= set("vwxyz") for row in result.ranking
            )
            assert [b.prediction for b in result.bugs] == pytest.approx(
                np.ravel(own.model.predict(own.bugs))
            )
            assert result.fix.loss_before == pytest.approx(sum(bug.loss for bug in result.bugs))
            if method == "analytic":
                assert result.fix.loss_after < result.fix.loss_before
            else:
                assert result.fix.loss_after is None
                assert all(row.gain is None for row in result.ranking)


@cases(lambda case: case.oracle == "refit" and regression(case))
def test_the_derivative_matches_a_finite_difference_of_real_refits(name):
    own = fitted(name)
    # A curved link is bridged by its secant, which for nearly right inputs is its tangent.
    predicted = np.ravel(own.model.predict(own.bugs))
    labels = predicted + 1e-3 * (own.labels - predicted)
    for row in own.debugger.fix(own.bugs, labels, rank_by="gain", limit=3).ranking[:3]:
        place, step, losses = int(row.training_id), 1e-3, []
        for sign in (1, -1):
            y = own.y.copy()
            y[place] += sign * step
            losses.append(
                oracles.loss(oracles.outputs_of(own.refit(y), own.bugs), labels, own.model)
            )
        slope = abs(losses[0] - losses[1]) / (2 * step)
        # A transformed target is ranked on the transformed scale.
        assert row.score == pytest.approx(
            slope * (row.label if name == "log-target" else 1), rel=own.case.slack or 0.01
        )


@cases(lambda case: case.oracle == "refit" and not regression(case))
def test_gains_match_real_refits(name):
    own = fitted(name)
    result = own.debugger.fix(own.bugs, own.labels, rank_by="gain", limit=5, budget=5)
    drops = []
    for row in result.ranking:
        y = own.y.copy()
        y[int(row.training_id)] = row.suggested_label
        after = oracles.loss(probabilities(own.refit(y), own.bugs), own.labels)
        drops.append(result.fix.loss_before - after)
    # A whole label is no small step, least of all where each row has columns to itself.
    slack = 1e-9 if result.exactness == "exact" else own.case.slack or 0.35
    assert [row.gain for row in result.ranking] == pytest.approx(drops, rel=slack)


@cases(lambda case: case.oracle == "refit-together")
def test_gains_match_a_real_refit_once_the_corners_of_the_loss_average_out(name):
    own = fitted(name)
    result = own.debugger.fix(own.bugs, own.labels, rank_by="gain", limit=10, budget=10)
    y = own.y.copy()
    for row in result.ranking:
        y[int(row.training_id)] = row.suggested_label
    drop = result.fix.loss_before - oracles.loss(probabilities(own.refit(y), own.bugs), own.labels)
    assert sum(row.gain for row in result.ranking) == pytest.approx(drop, rel=0.35)


@pytest.mark.parametrize(
    "name", ["logistic-binary", "logistic-multi", "logistic-wide-binary", "logistic-wide-multi"]
)
def test_the_logistic_derivative_matches_moving_a_sliver_of_weight_to_another_class(name):
    own, step = fitted(name), 1e-2
    result = own.debugger.fix(own.bugs, own.labels, rank_by="gain")
    row = result.ranking[0]
    place = int(row.training_id)
    X = sparse.csr_matrix(own.X)
    weights = np.ones(len(own.y)) if own.weights is None else own.weights
    sliver = np.append(weights, step * weights[place])
    sliver[place] *= 1 - step
    drops = []
    for label in set(own.y) - {row.label}:
        model = own.case.make().fit(sparse.vstack([X, X[place]]), [*own.y, label], sliver)
        after = oracles.loss(model.predict_proba(sparse.csr_matrix(own.bugs)), own.labels)
        drops.append((result.fix.loss_before - after) / step)
    assert row.score == pytest.approx(max(drops), rel=0.01)


@cases(lambda case: case.oracle in oracles.FIXED_SHAPE)
def test_the_derivative_matches_a_finite_difference_with_the_shape_held_fixed(name):
    own = fitted(name)
    oracle, labels, step = oracles.FIXED_SHAPE[own.case.oracle], oracles.soft(own), 1e-5
    own_outputs = oracles.outputs_of(own.model, own.bugs)
    assert oracle(own, labels) == pytest.approx(own_outputs, rel=1e-4, abs=1e-6)
    moves = [1.0, -1.0] if regression(own.case) else np.eye(labels.shape[1])
    for row in own.debugger.fix(own.bugs, own.labels, rank_by="gain", limit=3).ranking[:3]:
        place, slopes = int(row.training_id), []
        for move in moves:
            nudge = np.zeros_like(labels)
            nudge[place] = step * (move if regression(own.case) else move - labels[place])
            ends = [
                oracles.loss(oracle(own, labels + sign * nudge), own.labels) for sign in (-1, 1)
            ]
            slopes.append((ends[0] - ends[1]) / (2 * step))
        assert row.score == pytest.approx(max(slopes), rel=1e-3)


@cases(lambda case: case.best == "analytic")
def test_effects_on_each_bug_are_the_transpose_of_the_pooled_derivative(name):
    own = fitted(name)
    member = own.debugger._index.influence.first
    family = member.family
    prepared = family.prepare(member.submodel.transform(own.bugs))
    rng = np.random.default_rng(0)
    cotangents = rng.normal(size=family.margins(prepared).shape)
    for count in (2, 30):  # Fewer rows than scores, and more.
        moves = rng.normal(size=(count, cotangents.shape[1]))
        if cotangents.shape[1] > 1:
            cotangents, moves = (a - a.mean(axis=1, keepdims=True) for a in (cotangents, moves))
        gradients = family.vjp(prepared, cotangents)
        rows = np.argsort(-np.abs(gradients).sum(axis=1))[:count]
        shifts = (family.jvp(prepared, rows, moves) * cotangents).sum(axis=(1, 2))
        slack = 0.1 if own.case.wide and not family.exact else 1e-5
        if name == "lightgbm-large":  # Only the direct effects, which later trees partly undo.
            assert np.corrcoef(shifts, (gradients[rows] * moves).sum(axis=1))[0, 1] > 0.9
            continue
        assert shifts == pytest.approx(
            (gradients[rows] * moves).sum(axis=1), abs=slack * abs(gradients).max()
        )


@cases(lambda case: case.best == "analytic")
def test_the_summed_effect_of_many_rows_is_the_sum_of_their_effects(name):
    own = fitted(name)
    member = own.debugger._index.influence.first
    family = member.family
    prepared = family.prepare(member.submodel.transform(own.bugs))
    rng = np.random.default_rng(0)
    along = rng.normal(size=family.margins(prepared).shape)
    moves = rng.normal(size=(30, along.shape[1]))
    if along.shape[1] > 1:
        along, moves = (a - a.mean(axis=1, keepdims=True) for a in (along, moves))
    gradients = family.vjp(prepared, along)
    rows = np.argsort(-np.abs(gradients).sum(axis=1))[:30]
    each = family.jvp(prepared, rows, moves)
    expected = reconcile(lambda: each, along, (gradients[rows] * moves).sum(axis=1)).sum(axis=0)
    slack = 0.1 if own.case.wide and not family.exact else 1e-5
    assert family.summed_jvp(prepared, rows, moves, along) == pytest.approx(
        expected, abs=slack * abs(expected).max()
    )
