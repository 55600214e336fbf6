import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import rbf_kernel

from modelblame.doubt.kernel_ridge import _PENALTIES, from_other_rows


def refitted(kernel, targets, fitted, row, penalty):
    """A kernel ridge regression with an intercept, solved without `row`."""
    others = fitted[fitted != row]
    system = np.ones((len(others) + 1,) * 2)
    system[:-1, :-1] = kernel[np.ix_(others, others)] + penalty * np.eye(len(others))
    system[-1, -1] = 0
    weights = np.linalg.solve(system, np.vstack([targets[others], np.zeros(targets.shape[1])]))
    return np.append(kernel[row, others], 1) @ weights


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_each_row_gets_what_a_refit_without_it_predicts(form):
    points, fitted = np.random.default_rng(0).normal(size=(40, 6)), np.arange(5, 35)
    targets = np.eye(3)[points[:, :3].argmax(axis=1)]
    kernel = rbf_kernel(points, gamma=2 / np.median(pdist(points[fitted], "sqeuclidean")))
    each = (
        np.array([refitted(kernel, targets, fitted, row, penalty) for row in range(40)])
        for penalty in _PENALTIES
    )
    best = min(each, key=lambda found: ((found - targets)[fitted] ** 2).sum())
    assert from_other_rows(form(points), fitted, targets[fitted]) == pytest.approx(best)


def test_rows_that_are_all_alike_get_the_mean_of_the_others():
    found = from_other_rows(np.zeros((5, 2)), np.arange(5), np.arange(5.0)[:, None])
    assert found[:, 0] == pytest.approx((10 - np.arange(5)) / 4)
