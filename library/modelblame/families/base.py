"""The seam between a model and the methods.

A family gives K *scores* for an input, which its link turns into a prediction. A family that is
`differentiable` also says how those scores move when training labels do. Labels are encoded as
K numbers (see `links.encode`), and a *move* is the new encoding minus the old.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelblame.arrays import Estimator, Features, Floats, Ints
from modelblame.model.links import Link
from modelblame.results import TableCheck
from modelblame.sample import Sample
from modelblame.trees.index import TreeIndex


@dataclass(frozen=True)
class Reweighting:
    """Under class weights a relabelled row changes weight too, which scales its residual."""

    class_weights: Floats
    #: (n, K) fitted means of the training rows.
    means: Floats


class Family:
    """The base knows nothing of its estimator, which leaves it the `euclidean` method."""

    link: Link | None = None
    trees: TreeIndex | None = None
    differentiable = False
    #: True when the scores are linear in the labels, so that the derivative is the whole story.
    exact = False
    #: True when `held_out` is a vote of near rows, and so vouches for a whole mislabelled region.
    votes_locally = False
    #: What the derivative leaves out.
    omits: tuple[str, ...] = ()
    table_check: TableCheck = "unverifiable"
    reweighting: Reweighting | None = None

    def __init__(self, estimator: Estimator, sample: Sample) -> None:
        self.estimator = estimator

    def probe(self, features: Features) -> Any:
        """Prepare inputs, as the final estimator sees them, for the three methods below."""
        raise NotImplementedError

    def scores(self, probe: Any) -> Floats:
        """(inputs, K), from the model's own parameters."""
        raise NotImplementedError

    def pull(self, probe: Any, seeds: Floats) -> Floats:
        """(n, K): the derivative of `sum(seeds * scores)` by every row's encoded label."""
        raise NotImplementedError

    def push(self, probe: Any, rows: Ints, moves: Floats) -> Floats:
        """(rows, inputs, K): how the scores change when each of `rows`, alone, takes its move."""
        raise NotImplementedError

    def held_out(self, sample: Sample) -> Floats | None:
        """(n, K) means for the training rows that do not lean on a row's own label, if cheap."""
        return None

    def fitted_means(self) -> Floats | None:
        """(n, K) means that the model gives its training rows, if the index already holds them."""
        return None


def compare(ours: Floats, theirs: Floats, labels: Floats, tolerance: float = 1e-6) -> TableCheck:
    """Judge parameters recomputed from the table against the model's own, on the labels' scale."""
    spread = float(labels.std())
    if not spread or not np.ptp(theirs, axis=0).any():
        return "unverifiable"  # Constant parameters would follow from shuffled labels too.
    slack = tolerance * spread + 1e-9 * float(np.abs(labels).max())
    return "verified" if np.abs(ours - theirs).max() <= slack else "mismatch"
