"""Bugs as evidence: each is a label that can be trusted, so rows near it are likelier to share it.

A network's last layer sees little but the class of a row. Trained again, the whole network answers
most to the rows that resemble a bug, and these are also where it vouches for a mislabelled topic.
"""

from dataclasses import replace

import numpy as np

from modelblame.doubt.neighbours import NeighbourIndex
from modelblame.ranking.nearness import nearness
from modelblame.ranking.query import Query

# A bug multiplies the odds of its label by about this much for its nearest row.
_EVIDENCE = 15.0
_NEIGHBOURS = 300


def with_bugs_as_witnesses(query: Query, neighbours: NeighbourIndex) -> Query:
    """The query, ranking by its beliefs' posterior once that has been updated on the bugs."""
    posterior = np.asarray(query.beliefs.posterior)
    tree, odds = neighbours.tree, np.ones(posterior.shape)
    found = tree.nearest(query.points, _NEIGHBOURS)
    for wanted, places, distances in zip(query.wanted, *found, strict=True):
        odds[wanted, tree.rows[places]] += _EVIDENCE * nearness(distances)
    odds *= posterior
    odds /= odds.sum(axis=0)
    return replace(query, beliefs=replace(query.beliefs, smoothed=odds, posterior=odds))
