"""Lists of changes worth a refit, each with its most promising change first."""

from dataclasses import replace

import numpy as np

from modelblame.arrays import Array, Floats, Ints, top
from modelblame.methods import METHODS
from modelblame.options import Method
from modelblame.patterns import Facet
from modelblame.question import Changes, Question

# Matching every column for every bug is a pass over the table each.
_MOST_BUGS_MATCHED = 10
_MOST_COLUMNS_MATCHED = 30


def by_method(question: Question, method: Method, budget: int) -> tuple[Changes, Floats]:
    """The method's fix as the paper makes it, by gain with the whole budget; and its scores."""
    options = question.options.model_copy(
        update={"rank_by": "gain", "budget": budget, "limit": None}
    )
    proposal = METHODS[method](replace(question, options=options))
    if not question.index.view.n_classes:
        return proposal.changes, proposal.scores
    rows = top(proposal.scores, budget)
    return (
        Changes(rows, proposal.assess(rows).suggested) if len(rows) else proposal.changes
    ), proposal.scores


def by_rare_values(question: Question, leverage: Floats, budget: int) -> list[Changes]:
    """Rows that share a bug's rare values take its label; `leverage` breaks the ties.

    No derivative sees these: their use is that a tree may grow a new split around them. One list
    favours rows that share many rare values, and the other those that share the rarest.
    """
    targets, lists = question.index.training.targets, []
    bugs = np.flatnonzero(question.wrong)[:_MOST_BUGS_MATCHED]
    ties = np.maximum(leverage, 0) / (leverage.max() or 1)
    for rarest_only in (False, True):
        rows, labels = [], []
        for bug in bugs:
            label, decided = question.bugs.targets[bug], question.predictions.decided[bug]
            useful = (
                targets != label
                if question.index.view.n_classes
                else (label - targets) * (label - decided) > 0
            )
            shared = _surprise(question, bug, rarest_only)
            scores = question.eligible((shared + 0.5 * ties) * (shared > 0) * useful)
            rows.append(top(scores, budget))
            bounded = question.options.bounded
            labels.append(
                np.full(
                    len(rows[-1]),
                    np.clip(label, targets.min(), targets.max()) if bounded else label,
                )
            )
        if rows:
            lists.append(_interleaved(rows, labels, question)[:budget])
    return [changes for changes in lists if len(changes)]


def _surprise(question: Question, bug: int, rarest_only: bool) -> Floats:
    """For every row, the information in the values that it shares with the bug."""
    rows, total = len(question.index.training), np.zeros(len(question.index.training))
    matches: list[tuple[int, Facet, int]] = []
    for facet in question.index.facets:
        if facet.is_feature and (
            code := facet.code_of(question.bugs.table[facet.column].iloc[bug])
        ):
            matches.append((int(facet.counts[code]), facet, code))
    matches.sort(key=lambda match: match[0])
    for count, facet, code in matches[: 1 if rarest_only else _MOST_COLUMNS_MATCHED]:
        total += np.log(rows / count) * (facet.codes == code)
    return total


def _interleaved(rows: list[Ints], labels: list[Array], question: Question) -> Changes:
    """Each bug's best row, then each bug's second best, and so on, with no row twice."""
    targets = question.index.training.targets
    order = np.argsort(np.concatenate([np.arange(len(own)) for own in rows]), kind="stable")
    changes = Changes(np.concatenate(rows), np.concatenate(labels).astype(targets.dtype))[order]
    changes = changes[np.sort(np.unique(changes.rows, return_index=True)[1])]
    return changes[changes.targets != targets[changes.rows]]
