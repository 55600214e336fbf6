"""Rank the rows for a query, triage its bugs, and put the answer in the user's terms."""

from collections.abc import Sequence

import numpy as np

from modelblame.arrays import Ints, top
from modelblame.contract.options import Method, choose_method
from modelblame.contract.results import (
    BugResult,
    Change,
    Exactness,
    Fix,
    FixResult,
    RankedRow,
)
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Relabelling
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.in_query import placings, remarks_on, rows_in_queries
from modelblame.diagnosis.patterns import find_patterns, points_to_a_fault
from modelblame.diagnosis.triage import triage
from modelblame.errors import listing
from modelblame.index.parts import Index
from modelblame.influence.whole_model import Influence
from modelblame.ranking.methods import METHODS
from modelblame.ranking.query import Proposal, Query
from modelblame.reporting import wording

ASK_FOR_A_DIAGNOSIS = (
    "Many of these rows come from a source or a period with surprising labels, so a whole group "
    "may be at fault. Ask for a diagnosis, which names the group and proves a repair."
)


def ranked_rows(index: Index, query: Query) -> list[RankedRow]:
    """The ranking alone."""
    proposal = propose(index, query)[1]
    rows = top(proposal.scores, query.options.ranked)
    return _ranking(query, index.signature, proposal, rows) if len(rows) else []


def propose(index: Index, query: Query) -> tuple[Method, Proposal]:
    method = choose_method(query.options.method, index.influence.methods)
    return method, METHODS[method](query, index)


def report(
    index: Index, query: Query, method: Method, proposal: Proposal, warnings: Sequence[str] = ()
) -> FixResult:
    """The ranking ends with any changed rows that fall outside its limit."""
    influence, signature, scores = index.influence, index.signature, proposal.scores
    ranked = top(scores, query.options.ranked)
    extras = np.setdiff1d(proposal.changes.rows, ranked)
    rows = np.concatenate([ranked, extras[np.argsort(-scores[extras], kind="stable")]])
    losses = query.losses(query.predictions.outputs).tolist()
    patterns = find_patterns(index.facets, ranked) if query.suspicion is None else []
    targets = query.training.targets
    faulty = (
        query.suspicion is None
        and not query.task.ranks
        and points_to_a_fault(index.facets, ranked, np.arange(len(targets)), query.beliefs, targets)
    )
    return FixResult(
        method=method,
        rank_by="gain" if query.by_gain else "expected_gain",
        exactness=exactness_of(influence, method),
        omits=influence.omits_for(len(losses)) if method == "analytic" else [],
        bugs=_bugs(index, query, losses),
        ranking=_ranking(query, signature, proposal, rows) if len(rows) else [],
        fix=_fix(query, signature, proposal, sum(losses)),
        patterns=patterns,
        advice=ASK_FOR_A_DIAGNOSIS if faulty else None,
        warnings=[
            *index.header.warnings,
            *warnings,
            *_warnings(query, influence, method, len(ranked)),
        ],
    )


def exactness_of(influence: Influence, method: Method) -> Exactness:
    if method != "analytic":
        return "heuristic"
    return "exact" if influence.exact else "first_order"


def _bugs(index: Index, query: Query, losses: list[float]) -> list[BugResult]:
    if (bugs := query.complaint.bugs) is None:
        return []
    label = index.signature.label
    if query.task.ranks:
        readings = placings(query.model, bugs, query.predictions.decided)
    else:
        readings = triage(query, index.neighbours, index.facets)
    return [
        BugResult(name, label(target), label(decided), loss, reading)
        for name, target, decided, loss, reading in zip(
            bugs.ids_of(), bugs.targets, query.predictions.decided, losses, readings, strict=True
        )
    ]


def _ranking(query: Query, signature: Signature, proposal: Proposal, rows: Ints) -> list[RankedRow]:
    assessed = proposal.assess(rows)
    training, label = query.training, signature.label
    doubts = query.beliefs.doubt(rows, training.targets)
    contents = training.contents(rows) if query.options.include_rows else None
    in_queries = (
        rows_in_queries(query.model, training, rows) if contents and query.task.ranks else None
    )
    bugs = query.complaint.bugs
    bug_ids = None if bugs is None else np.array(bugs.ids_of(), dtype=object)
    return [
        RankedRow(
            training_id=training_id,
            score=float(proposal.scores[rows[place]]),
            gain=None if assessed.gains is None else float(assessed.gains[place]),
            doubt=float(doubts[place]),
            label=label(training.targets[rows[place]]),
            suggested_label=label(assessed.suggested[place]),
            helps=[] if bug_ids is None else bug_ids[assessed.helps[place]].tolist(),
            row=None if contents is None else contents[place],
            query=None if in_queries is None else in_queries[place],
        )
        for place, training_id in enumerate(training.ids_of(rows))
    ]


def describe_changes(changes: Relabelling, training: Dataset, signature: Signature) -> list[Change]:
    """In the user's own ids and labels."""
    each = zip(
        training.ids_of(changes.rows), training.targets[changes.rows], changes.targets, strict=True
    )
    return [Change(name, signature.label(old), signature.label(new)) for name, old, new in each]


def _fix(query: Query, signature: Signature, proposal: Proposal, loss_before: float) -> Fix:
    chosen = proposal.changes
    chosen = chosen[np.lexsort((chosen.rows, -proposal.scores[chosen.rows]))]  # As they are ranked.
    changes = describe_changes(chosen, query.training, signature)
    if proposal.estimate_outputs is None:
        return Fix(changes, loss_before, None, None)
    outputs = proposal.estimate_outputs(chosen)
    fixed = query.unmet & ~query.unmet_by(outputs)
    loss_after = max(float(query.losses(outputs).sum()), 0.0)
    gap = query.complaint.gap(query.predictions.outputs, outputs)
    return Fix(changes, loss_before, loss_after, None if gap else int(fixed.sum()), gap)


def _warnings(query: Query, influence: Influence, method: Method, count: int) -> list[str]:
    options, warnings = query.options, []
    shortfall = next((m.shortfall for m in influence.members if m.shortfall), None)
    if options.method == "auto" and shortfall:
        warnings.append(f"{shortfall} The ranking uses the {method} heuristic.")
    if query.complaint.bugs is None and not query.unmet.any():
        warnings.append("The mean is already as expected. Ranked the rows that it rests on.")
    elif query.task.ranks:
        warnings += remarks_on(query.complaint.rows, query.unmet)
    elif not query.unmet.all():
        right = listing(query.complaint.rows.ids_of(np.flatnonzero(~query.unmet)))
        task = query.task
        allowed = wording.tolerance(task.tolerance, task.relative_tolerance, task.loss_tolerance)
        how = "" if query.task.is_classifier else f" (within the tolerance of {allowed})"
        ranked = "the rows that support the prediction" if query.explaining else "all the same"
        warnings.append(f"The model already gets {right} right{how}. Ranked {ranked}.")
    if reviewed := len(query.edits.settled):
        counted = (
            "count toward the estimates" if method == "analytic" else "do not move a heuristic"
        )
        warnings.append(
            f"Reviewed and repaired rows are left out ({reviewed:,}), and corrections not yet "
            f"trained on ({len(query.corrections):,}) {counted}."
        )
    if not query.edits.only_relabels:
        warnings.append(
            "Rows that were removed or scaled still count in the estimates as the model was "
            "trained on them. Refit for a ranking that is free of them."
        )
    if count < options.ranked and query.suspicion is None:
        warnings.append(f"Only {count:,} training rows can help, so the ranking is short.")
    return warnings
