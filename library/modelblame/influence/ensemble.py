"""Sums and means of trees that have no derivative. They still get the Jaccard methods."""

import numpy as np

from modelblame.arrays import Features, Floats, Ints
from modelblame.influence.family import Family
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.influence.trees.source import EnsembleParameters, TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link


class Trees(Family):
    """Trees of which only the shapes are known."""

    def __init__(self, source: TreeSource, data: FitData) -> None:
        self.trees = TreeIndex(source, data.features)


class Ensemble(Trees):
    """Trees whose leaf values add up to the margins."""

    def __init__(
        self, source: TreeSource, data: FitData, parameters: EnsembleParameters, link: Link
    ) -> None:
        super().__init__(source, data)
        self.parameters, self.link = parameters, link

    def prepare(self, features: Features) -> Ints:
        """(trees, inputs): the leaves that the inputs reach."""
        return self.trees.nodes_of(features)

    def margins(self, prepared: Ints) -> Floats:
        """(inputs, K): the starting margins plus the values of the leaves reached."""
        start = self.parameters.start
        rounds = self.parameters.values[prepared].reshape(-1, len(start), prepared.shape[1])
        return np.asarray(start + rounds.sum(axis=0).T)


def ensemble_of(source: TreeSource, data: FitData) -> Trees:
    """An `Ensemble` if the link is known, so that it can be checked against the model."""
    parameters = source.parameters(data)
    if parameters.link is None:
        return Trees(source, data)
    return Ensemble(source, data, parameters, parameters.link)
