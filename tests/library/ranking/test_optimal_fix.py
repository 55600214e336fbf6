"""The regression fix: against real retraining, and against an independent optimiser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, minimize
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LinearRegression, Ridge

from modelblame import Debugger
from modelblame.ranking.optimum import l1, l2
from tests.support.changes import applied, positions
from tests.support.datasets import read, tabular
from tests.support.zoo import draw


def longley():
    table = read("nist_longley").astype(float)
    X, y = table.drop(columns="label"), table.label.to_numpy()
    return LinearRegression(), X[:13], y[:13], X[13:], y[13:]


def california():
    table = read("california_housing").sample(frac=1, random_state=0)
    X, y = table.drop(columns="label"), table.label.to_numpy(float)
    return tabular(LinearRegression()), X[5:], y[5:], X[:5], y[:5]


def mauna_loa():
    table = read("mauna_loa_co2").dropna()[::4].sample(frac=1, random_state=0)
    X, y = table[["year"]], table.label.to_numpy()
    model = GaussianProcessRegressor(RBF(1.0) + WhiteKernel(0.01), normalize_y=True)
    return model, X[5:], y[5:], X[:5], y[:5] + 3


@pytest.mark.parametrize("data", [longley, california, mauna_loa])
def test_retraining_gives_the_loss_that_was_reported(data):
    model, X, y, bugs, truth = data()
    debugger, again = Debugger(model.fit(X, y), X, y), clone(model)
    if data is mauna_loa:
        again.set_params(kernel=model.kernel_, optimizer=None)
    assert debugger.table_check == "verified"
    for norm in ("l1", "l2"):
        for count in (1, 3):
            for rank_by in ("gain", "expected_gain"):
                options = {"norm": norm, "bounded": False, "rank_by": rank_by}
                result = debugger.fix(bugs[:count], truth[:count], **options)
                predicted = again.fit(X, applied(result, y)).predict(bugs[:count])
                loss, fix = np.sum((predicted - truth[:count]) ** 2), result.fix
                assert loss <= fix.loss_before / 2
                assert loss == pytest.approx(fix.loss_after, abs=1e-6 * fix.loss_before)


@pytest.fixture(scope="module")
def ridge():
    X, y = draw("value", 200)
    bugs, truth = draw("value", 4, seed=1)
    model = Ridge(3).fit(X, y)
    # One refit for each label gives the paper's A.
    weights = Ridge(3).fit(X, np.eye(len(y))).predict(bugs)
    return Debugger(model, X, y), y, bugs, truth, weights, truth - model.predict(bugs)


def test_the_order_by_gain_is_the_papers(ridge):
    debugger, _, bugs, truth, weights, residuals = ridge
    result = debugger.fix(bugs, truth, rank_by="gain", limit=20)
    assert list(positions(result, 20)) == list(np.argsort(-np.abs(residuals @ weights))[:20])


def test_one_bug_without_bounds_moves_only_the_heaviest_row(ridge):
    debugger, y, bugs, truth, weights, residuals = ridge
    [change] = debugger.fix(bugs[:1], truth[:1], rank_by="gain", bounded=False).fix.changes
    row = np.abs(weights[0]).argmax()
    assert change.training_id == str(row)
    assert change.new_label == pytest.approx(y[row] + residuals[0] / weights[0, row])


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("budget", [1, 3, 10])
def test_the_budget_and_the_bounds_hold_and_the_loss_describes_the_changes(ridge, norm, budget):
    debugger, y, bugs, truth, weights, residuals = ridge
    result = debugger.fix(bugs, truth, rank_by="gain", norm=norm, budget=budget)
    labels = applied(result, y)
    assert 0 < len(result.fix.changes) <= budget
    assert y.min() <= labels.min() <= labels.max() <= y.max()
    assert result.fix.loss_after == pytest.approx(np.sum((residuals - weights @ (labels - y)) ** 2))


def test_a_larger_penalty_buys_a_smaller_fix(ridge):
    debugger, y, bugs, truth, _, _ = ridge
    fixes = [debugger.fix(bugs, truth, rank_by="gain", penalty=p) for p in (0.01, 0.1, 1e6)]
    sizes = [np.abs(applied(fix, y) - y).sum() for fix in fixes]
    assert sizes[0] > sizes[1] > sizes[2] == 0


problems = st.tuples(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 12))


def problem(seed, bugs, rows):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(bugs, rows))
    columns[:, -1] = columns[:, 0]  # Tables repeat rows.
    return columns, 3 * random.normal(size=bugs), -random.random(rows), random.random(rows)


@given(problems, st.sampled_from([0.05, 0.5, 3.0]), st.sampled_from([1, 2]))
def test_no_general_optimiser_beats_the_solvers(shape, penalty, norm):
    columns, residuals, low, high = problem(*shape)

    def cost(moves):
        return np.sum((residuals - columns @ moves) ** 2) + penalty * np.linalg.norm(moves, norm)

    def smooth(halves):
        """In the rises and the falls, where the 1-norm is linear."""
        up, down = np.split(halves, 2)
        return cost(up - down) + (norm == 1) * penalty * (halves.sum() - np.abs(up - down).sum())

    ends = np.append(high, -low)
    found = minimize(smooth, ends / 3, bounds=np.column_stack([0 * ends, ends]), method="SLSQP")
    moves = (l1, l2)[norm - 1].solve(columns, residuals, low, high, penalty, 100)
    assert ((low - 1e-9 <= moves) & (moves <= high + 1e-9)).all()
    assert cost(moves) <= found.fun + 1e-6


@given(problems, st.sampled_from([l1, l2]))
def test_without_a_penalty_the_loss_is_the_least_within_the_bounds(shape, solver):
    columns, residuals, low, high = problem(*shape)
    moves = solver.solve(columns, residuals, low, high, 0, 100)
    least = 2 * lsq_linear(columns, residuals, (low, high), tol=1e-12).cost
    assert np.sum((residuals - columns @ moves) ** 2) <= least + 1e-6
