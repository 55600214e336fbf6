"""Lists of changes worth a refit, each with its most promising change first."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Array, Floats, Ints, top
from modelblame.contract.options import Method
from modelblame.data.decisions.edits import Relabelling
from modelblame.data.tables.facets import Facet
from modelblame.index.parts import Index
from modelblame.ranking.methods import METHODS
from modelblame.ranking.query import Query

# Matching every column for every bug is a pass over the table each.
_MOST_BUGS_MATCHED = 10
_MOST_COLUMNS_MATCHED = 30


def by_method(
    query: Query, index: Index, method: Method, budget: int
) -> tuple[Relabelling, Floats]:
    """The method's fix as the paper makes it, by gain with the whole budget; and its scores."""
    options = query.options.model_copy(update={"rank_by": "gain", "budget": budget, "limit": None})
    proposal = METHODS[method](replace(query, options=options), index)
    if not query.task.is_classifier:
        return proposal.changes, proposal.scores
    rows = top(proposal.scores, budget)
    changes = Relabelling(rows, proposal.assess(rows).suggested) if len(rows) else proposal.changes
    return changes, proposal.scores


def by_rare_values(
    query: Query, facets: list[Facet], leverage: Floats, budget: int
) -> list[Relabelling]:
    """Rows that share a bug's rare values take its label; `leverage` breaks the ties.

    No derivative sees these: their use is that a tree may grow a new split around them. One list
    favours rows that share many rare values, and the other those that share the rarest.
    """
    if query.complaint.bugs is None:  # A few of a mean's many rows would hardly move it.
        return []
    if query.task.ranks:  # A bug's grade means something only beside those of its own query.
        return []
    targets, lists = query.training.targets, []
    bugs = np.flatnonzero(query.unmet)[:_MOST_BUGS_MATCHED]
    ties = np.maximum(leverage, 0) / (leverage.max() or 1)
    for rarest_only in (False, True):
        rows, labels = [], []
        for bug in bugs:
            label, decided = query.wanted[bug], query.predictions.decided[bug]
            useful = (
                targets != label
                if query.task.is_classifier
                else (label - targets) * (label - decided) > 0
            )
            shared = _surprise(query, facets, bug, rarest_only)
            scores = query.eligible((shared + 0.5 * ties) * (shared > 0) * useful)
            rows.append(top(scores, budget))
            new = np.clip(label, targets.min(), targets.max()) if query.options.bounded else label
            labels.append(np.full(len(rows[-1]), new))
        if rows:
            lists.append(_interleaved(rows, labels, query)[:budget])
    return [changes for changes in lists if len(changes)]


def _surprise(query: Query, facets: list[Facet], bug: int, rarest_only: bool) -> Floats:
    """For every row, the information in the values that it shares with the bug."""
    rows, total = len(query.training), np.zeros(len(query.training))
    matches: list[tuple[int, Facet, int]] = []
    table = query.complaint.rows.table
    for facet in facets:
        if facet.is_feature and (code := facet.code_of(table[facet.column].iloc[bug])):
            matches.append((int(facet.counts[code]), facet, code))
    matches.sort(key=lambda match: match[0])
    for count, facet, code in matches[: 1 if rarest_only else _MOST_COLUMNS_MATCHED]:
        total += np.log(rows / count) * (facet.codes == code)
    return total


def _interleaved(rows: list[Ints], labels: list[Array], query: Query) -> Relabelling:
    """Each bug's best row, then each bug's second best, and so on, with no row twice."""
    targets = query.training.targets
    order = np.argsort(np.concatenate([np.arange(len(own)) for own in rows]), kind="stable")
    changes = Relabelling(np.concatenate(rows), np.concatenate(labels).astype(targets.dtype))[order]
    changes = changes[np.sort(np.unique(changes.rows, return_index=True)[1])]
    return changes[changes.targets != targets[changes.rows]]
