"""The seam between a model and the methods.

A family gives K *margins* for an input, which its link turns into a prediction. A `Differentiable`
one also gives products with J, the Jacobian of the inputs' margins by the training labels. Labels
are encoded as K numbers (see `Task.encode`).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from modelblame.arrays import Features, Floats, Ints, blocks
from modelblame.contract.results import TableCheck
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Reweighting:
    """Under class weights a relabelled row changes weight too, which scales its residual.

    Taking class k makes the residual `(c_k / c_own) (e_k - mean)`, with e_k the class's encoding.
    That is linear in the new label, so it composes with a family's own products.
    """

    class_weights: Floats
    #: (n, K) fitted means of the training rows.
    means: Floats

    def jvp(self, rows: Ints, targets: Ints, tangents: Floats) -> Floats:
        """(rows, K): the tangents that do at the rows' old weights what these do at their new."""
        width = tangents.shape[1]
        by_class = np.hstack([-tangents, tangents]) if width == 1 else tangents
        moves = by_class * self._ratios(targets)
        return np.asarray(moves[:, -width:] - moves.sum(axis=1, keepdims=True) * self.means[rows])

    def vjp(self, targets: Ints, gradients: Floats) -> Floats:
        """(n, K): the transpose of `jvp`, for every row."""
        at_mean = np.einsum("nk,nk->n", gradients, self.means)[:, None]
        if gradients.shape[1] > 1:
            return np.asarray((gradients - at_mean) * self._ratios(targets))
        first, second = weights = np.maximum(self.class_weights, 1e-12)
        return np.asarray(
            (second * gradients + (first - second) * at_mean) / weights[targets, None]
        )

    def _ratios(self, targets: Ints) -> Floats:
        """(rows, classes): each class's weight over that of the row's own."""
        weights = np.maximum(self.class_weights, 1e-12)
        return np.asarray(weights / weights[targets, None])


class Family:
    """What is known of a final estimator. The base knows nothing, which leaves `euclidean`."""

    #: What the derivative leaves out.
    omits: tuple[str, ...] = ()
    table_check: TableCheck = "unverifiable"
    #: True when `out_of_sample` is to be used even if the model itself predicts no mean.
    has_own_judge = False


@runtime_checkable
class HasTrees(Protocol):
    trees: TreeIndex


@runtime_checkable
class HasMargins(Protocol):
    link: Link

    def prepare(self, features: Features) -> Any:
        """Inputs, as the final estimator sees them, in the form that the other methods take."""

    def margins(self, prepared: Any) -> Floats:
        """(inputs, K), from the model's own parameters."""


@runtime_checkable
class Differentiable(HasMargins, Protocol):
    #: True when the margins are linear in the labels, so that the derivative is the whole story.
    exact: bool = False
    reweighting: Reweighting | None = None

    def vjp(self, prepared: Any, cotangents: Floats) -> Floats:
        """The vector-Jacobian product: (inputs, K) cotangents to (n, K).

        That is the derivative of `sum(cotangents * margins)` by every row's encoded label.
        """

    def jvp(self, prepared: Any, rows: Ints, tangents: Floats) -> Floats:
        """Jacobian-vector products, one for each row: (rows, K) tangents to (rows, inputs, K).

        A tangent is a row's new encoded label minus its old. The result is how the margins shift
        when that row alone is relabelled.
        """

    def summed_jvp(self, prepared: Any, rows: Ints, tangents: Floats, along: Floats) -> Floats:
        """(inputs, K): the sum of `jvp` over many rows, in memory that does not grow with them.

        A family that has only an estimate makes it exact under the (inputs, K) cotangents `along`.
        """
        each = blocks(len(rows), _BLOCK_CELLS // along.size)
        return np.asarray(sum(self.jvp(prepared, rows[b], tangents[b]).sum(axis=0) for b in each))

    def estimates_jvp(self, inputs: int) -> bool:
        """Whether `jvp` saves work, for this many inputs, by giving only an estimate."""
        return False

    def out_of_sample(self, data: FitData) -> Floats | None:
        """(n, K) means for the training rows that do not lean on a row's own label, if cheap."""
        return None

    def fitted_means(self) -> Floats | None:
        """(n, K) means that the model gives its training rows, if the index already holds them."""
        return None


def reconcile(estimate: Callable[[], Floats], cotangents: Floats, totals: Floats) -> Floats:
    """Some rows' effects, adjusted so that under `cotangents` each row's add up to its exact total.

    One backward pass gives a row's effect on all bugs together. Some families can afford only to
    estimate how it divides among them. Where the estimate is exact, this changes nothing, and
    where there is one margin, none is needed.
    """
    if cotangents.size == 1 and abs(cotangents.item()) > 1e-100:
        return np.multiply.outer(totals, 1 / cotangents)
    flat, direction = estimate().reshape(len(totals), -1), cotangents.ravel()
    ratios, remainders = reconciliation(flat @ direction, totals, cotangents)
    return (flat * ratios[:, None] + np.outer(remainders, direction)).reshape(-1, *cotangents.shape)


def reconciliation(sums: Floats, totals: Floats, cotangents: Floats) -> tuple[Floats, Floats]:
    """(rows,) twice: the factor for each row's effects, and the multiple of `cotangents` to add."""
    ratios = np.divide(totals, sums, np.ones_like(sums), where=sums != 0)
    ratios = np.where(ratios > 0, np.minimum(ratios, 4.0), 1.0)
    return ratios, (totals - ratios * sums) / max(float(np.vdot(cotangents, cotangents)), 1e-300)


def compare(ours: Floats, theirs: Floats, labels: Floats, tolerance: float = 1e-6) -> TableCheck:
    """Judge parameters recomputed from the table against the model's own, on the labels' scale."""
    spread = float(labels.std())
    if not spread or not np.ptp(theirs, axis=0).any():
        return "unverifiable"  # Constant parameters would follow from shuffled labels too.
    slack = tolerance * spread + 1e-9 * float(np.abs(labels).max())
    return "verified" if np.abs(ours - theirs).max() <= slack else "mismatch"


def all_of(checks: Iterable[TableCheck]) -> TableCheck:
    """One part that contradicts the table refutes it; to verify it takes every part."""
    found = set(checks)
    if "mismatch" in found:
        return "mismatch"
    return "verified" if found == {"verified"} else "unverifiable"
