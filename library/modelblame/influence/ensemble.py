"""Sums and means of trees that have no derivative. They still get the Jaccard methods."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Features, Floats, Ints
from modelblame.errors import ModelError
from modelblame.influence.family import Family
from modelblame.influence.trees.leaf_index import TreeIndex
from modelblame.influence.trees.source import EnsembleParameters, TreeSource
from modelblame.model.fit_data import FitData
from modelblame.model.links import Link, Logit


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
        #: The scores that the trees add up.
        self.width = len(parameters.start)
        #: (width, K), from scores to margins. A softmax over two classes has one: their difference.
        self.contrast = np.array([[-1.0], [1.0]]) if self.width == 2 else np.eye(self.width)

    def prepare(self, features: Features) -> Ints:
        """(trees, inputs): the leaves that the inputs reach."""
        return self.trees.nodes_of(features)

    def margins(self, prepared: Ints) -> Floats:
        """(inputs, K): the starting margins plus the values of the leaves reached."""
        scores = self.parameters.start + self._sum_leaves(self.parameters.values, prepared)
        return np.asarray(scores @ self.contrast)

    def _sum_leaves(self, table: Floats, nodes: Ints) -> Floats:
        """(rows, width): a table like the leaves' values, summed over (trees, rows) leaves."""
        values = table[nodes]
        if values.ndim == 2:
            values = values.reshape(-1, self.width, nodes.shape[1]).transpose(0, 2, 1)
        return np.asarray(values.sum(axis=0))


def parameters_of(source: TreeSource, data: FitData) -> EnsembleParameters:
    """The source's parameters, with no link if its objective is not that of its task."""
    parameters = source.parameters(data)
    if data.task.is_classifier and (width := len(parameters.start)) > data.task.width:
        raise ModelError(
            f"The model scores {width} classes but names only {data.task.width}. Send its "
            "booster instead, or train it without num_class."
        )
    if parameters.link and isinstance(parameters.link, Logit) != data.task.is_classifier:
        task = "classification" if data.task.is_classifier else "regression"
        obstacle = parameters.obstacle or f"its objective is not one for {task}"
        return replace(parameters, link=None, obstacle=obstacle)
    return parameters


def ensemble_of(source: TreeSource, data: FitData) -> Trees:
    """An `Ensemble` if the link is known, so that it can be checked against the model."""
    parameters = parameters_of(source, data)
    if parameters.link is None:
        return Trees(source, data)
    return Ensemble(source, data, parameters, parameters.link)
