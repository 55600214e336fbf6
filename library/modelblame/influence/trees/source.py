"""What each tree library must tell us about its model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from modelblame.arrays import Array, Features, Floats, Ints, Mask
from modelblame.errors import ModelError
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link


@dataclass(frozen=True)
class Topology:
    """The nodes of all trees, end to end. A parent precedes its children; a root's is -1."""

    #: (trees + 1,): where each tree's nodes begin.
    starts: Ints
    parents: Ints
    is_leaf: Mask

    @classmethod
    def from_children(cls, trees: Iterable[tuple[Ints, Ints]]) -> "Topology":
        """Build from each tree's left and right children, which are negative at a leaf."""
        starts, parents, leaves = [0], [], []
        for left, right in trees:
            inner = np.flatnonzero(left >= 0)
            parent = np.full(len(left), -1, dtype=np.int64)
            for children in (left[inner], right[inner]):
                if ((children <= inner) | (children >= len(left))).any():
                    raise ModelError("The model's trees are damaged. Save it again.")
                parent[children] = inner + starts[-1]
            starts.append(starts[-1] + len(left))
            parents.append(parent)
            # Pruning can leave nodes that nothing points to.
            leaves.append((left < 0) & ((parent >= 0) | (np.arange(len(left)) == 0)))
        return cls(
            np.array(starts, dtype=np.int64), np.concatenate(parents), np.concatenate(leaves)
        )

    @property
    def depth(self) -> int:
        """The most splits between a root and a leaf."""
        nodes: Ints = np.flatnonzero(self.is_leaf)
        depth = -1
        while len(nodes):
            nodes, depth = self.parents[nodes], depth + 1
            nodes = nodes[nodes >= 0]
        return depth

    def by_node(self, by_tree: Array) -> Array:
        """(trees,) to (nodes,): each node gets its tree's entry."""
        return np.repeat(by_tree, np.diff(self.starts))


@dataclass(frozen=True)
class EnsembleParameters:
    """How an ensemble's margins add up and, for boosting, how its leaf values were computed.

    With K scores, tree t adds to score `t % K`, unless each leaf has a value for all K.
    """

    #: None when we cannot turn margins into predictions; the leaves are the library's own anyway.
    link: Link | None
    start: Floats
    #: (nodes,) or (nodes, K), with the learning rate applied.
    values: Floats
    #: Why there is no derivative, if there is none.
    obstacle: str | None = None
    #: The learning rate and the L2 penalty: one for the model, or one for each node.
    rate: float | Floats = 1.0
    l2: float | Floats = 0.0
    l1: float = 0.0
    #: The library's Hessian over the plain one, such as 1 or p (1 - p).
    hessian_scale: float = 1.0
    #: Under a log link, the Tweedie variance power: 1 for Poisson, and 2 for gamma.
    power: float = 1.0
    #: The Newton steps that make one leaf's value.
    newton_steps: int = 1
    class_weights: Floats | None = None
    #: False for the rows that training held out.
    in_bag: Mask | bool = True
    #: Settings that the derivative ignores. Any of them makes the leaf values unverifiable.
    omits: tuple[str, ...] = ()
    #: False when `fit` may have been given what the model does not record: a starting margin for
    #: each row, or class weights.
    complete: bool = True
    #: By node, each leaf's H in training, if the model records it.
    recorded_hessians: Floats | None = None
    #: True when what the model records of its table, such as its length, is untrue of this one.
    contradicted: bool = False
    #: True when the library makes features from the labels, a row's own among them.
    encodes_labels: bool = False


class TreeSource(Protocol):
    topology: Topology

    def leaves(self, features: Features) -> Ints:
        """(trees, rows): each row's node in each tree, counted within that tree."""

    def parameters(self, data: FitData) -> EnsembleParameters:
        """The leaves' values, and the settings that they were computed with from `data`."""


def in_effect(settings: dict[str, object]) -> tuple[str, ...]:
    """The names whose condition holds."""
    return tuple(name for name, condition in settings.items() if condition)
