"""Whether a boosted model's leaves are the Newton steps that a table would have given them."""

import numpy as np

from modelblame.arrays import Floats, Mask
from modelblame.contract.results import TableCheck
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.influence.trees.source import EnsembleParameters

# Some libraries record their settings to six digits.
_SETTINGS_ROUNDING = 2e-5
# Past this share of the labels' spread, rounding could hide other labels.
_COARSEST_ROUNDING = 1e-2


class LeafCheck:
    """Compares, for each leaf, the G that its value implies with the G that the table gives."""

    def __init__(
        self, trees: TreeIndex, parameters: EnsembleParameters, labels: Floats, weights: Floats
    ) -> None:
        self.topology, self.parameters = trees.topology, parameters
        # The libraries round gradients, and some their running margins, to float32.
        rounding = 2e-6 * labels.std() + 1e-6 * np.abs(labels).max()
        self.sharp = rounding < _COARSEST_ROUNDING * labels.std()
        if np.ptp(weights):
            totals = trees.totals(weights[:, None])[:, 0]
        else:
            totals = weights[0] * trees.counts * self.topology.is_leaf
        #: (nodes,): how far rounding alone can move a leaf's G.
        self.slack = rounding * (totals + 10 * weights.mean())
        #: A tree that never split has a value by other rules.
        self.judged = self.topology.is_leaf & (self.topology.parents >= 0)

    def follows(self, implied: Floats, gradients: Floats) -> Mask:
        """(nodes,): whether the implied G is the table's, once the L1 penalty has shrunk that."""
        shrunk = np.sign(gradients) * np.maximum(np.abs(gradients) - self.parameters.l1, 0)
        slack = self.slack + _SETTINGS_ROUNDING * np.abs(gradients)
        return np.asarray((np.abs(implied - shrunk) <= slack) | ~self.judged)

    def verdict(self, follows: Mask, hessians: Floats | None) -> TableCheck:
        """`verified` if every leaf follows, and `mismatch` if only the table can be at fault.

        A wrong row spoils every round, so one sound round points to settings that changed during
        training instead. Unrecorded starting margins spoil every round too, but they would alter a
        logistic model's (nodes,) `hessians`, so equal ones rule them out.
        """
        parameters, judged = self.parameters, self.judged
        if parameters.contradicted:
            return "mismatch"
        if parameters.omits or not (self.sharp and judged.any()):
            return "unverifiable"
        if follows.all():
            return "verified"
        in_a_round = len(parameters.start) if parameters.values.ndim == 1 else 1
        rounds = self.topology.by_node(np.arange(len(self.topology.starts) - 1) // in_a_round)
        if len(np.setdiff1d(rounds[judged], rounds[~follows])):
            return "unverifiable"
        last, recorded = judged & (rounds == rounds[judged].max()), parameters.recorded_hessians
        same_margins = (
            hessians is not None
            and recorded is not None
            and np.allclose(hessians[last], recorded[last], rtol=1e-4, atol=1e-6)
        )
        return "mismatch" if parameters.complete or same_margins else "unverifiable"
