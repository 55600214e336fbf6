import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from modelblame.doubt.projection_tree import RandomProjectionTree


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("rows", "least"), [(2000, 0.99), (60_000, 0.9)])
@pytest.mark.slow_except("2000-0.99-asarray", "2000-0.99-csr_matrix", "60000-0.9-asarray")
def test_cells_find_most_of_the_true_neighbours(form, rows, least):
    points = np.random.default_rng(0).normal(size=(rows + 50, 4)).astype(np.float32)
    places, distances = (cells := RandomProjectionTree(form(points[50:]))).nearest(
        form(points[:50]), 10
    )
    found = cells.rows[places]
    exact = cdist(points[:50], points[50:], "sqeuclidean")
    np.testing.assert_allclose(distances, np.take_along_axis(exact, found, 1), atol=1e-4)
    assert np.mean(distances <= np.partition(exact, 9)[:, [9]] + 1e-4) > least
