"""Answer a fix: choose the method, run it, and put its proposal in the user's own terms."""

from collections.abc import Mapping, Sequence

import numpy as np

from modelblame.arrays import Ints, top
from modelblame.errors import listing
from modelblame.index import Index
from modelblame.methods import METHODS
from modelblame.options import FixOptions, Method, choose_method
from modelblame.patterns import find_patterns
from modelblame.question import Proposal, Question
from modelblame.results import BugResult, Change, Exactness, Fix, FixResult, RankedRow
from modelblame.training import Examples
from modelblame.triage.readings import triage


def ask(
    index: Index, bugs: Examples, options: FixOptions, reviews: Mapping[int, float] | None = None
) -> Question:
    inputs = bugs.inputs()
    predictions = index.model.predict(inputs)
    return Question(index, bugs, predictions, index.view.features(inputs), options, reviews or {})


def propose(question: Question) -> tuple[Method, Proposal]:
    method = choose_method(question.options.method, question.index.view.methods)
    return method, METHODS[method](question)


def report(
    question: Question, method: Method, proposal: Proposal, warnings: Sequence[str] = ()
) -> FixResult:
    """The ranking ends with any changed rows that fall outside its limit."""
    index, view, scores = question.index, question.index.view, proposal.scores
    ranked = top(scores, question.options.ranked)
    extras = np.setdiff1d(proposal.changes.rows, ranked)
    rows = np.concatenate([ranked, extras[np.argsort(-scores[extras], kind="stable")]])
    bugs = _bugs(question)
    exactness: Exactness = "exact" if view.exact else "first_order"
    return FixResult(
        method=method,
        rank_by="gain" if question.by_gain else "expected_gain",
        exactness=exactness if method == "analytic" else "heuristic",
        omits=view.omits if method == "analytic" else [],
        bugs=bugs,
        ranking=_ranking(question, proposal, rows) if len(rows) else [],
        fix=_fix(question, proposal, sum(bug.loss for bug in bugs)),
        patterns=find_patterns(index.facets, ranked),
        warnings=[*index.warnings, *warnings, *_warnings(question, method, len(ranked))],
    )


def _bugs(question: Question) -> list[BugResult]:
    bugs, predictions, label = question.bugs, question.predictions, question.index.signature.label
    losses = question.index.model.objective.losses(predictions.outputs, bugs.targets)
    return [
        BugResult(name, label(target), label(decided), float(loss), reading)
        for name, target, decided, loss, reading in zip(
            bugs.ids_of(), bugs.targets, predictions.decided, losses, triage(question), strict=True
        )
    ]


def _ranking(question: Question, proposal: Proposal, rows: Ints) -> list[RankedRow]:
    index, assessed = question.index, proposal.assess(rows)
    training, label = index.training, index.signature.label
    doubts = index.beliefs.doubt(rows, training.targets)
    contents = training.contents(rows) if question.options.include_rows else None
    bug_ids = np.array(question.bugs.ids_of(), dtype=object)
    return [
        RankedRow(
            training_id=training_id,
            score=float(proposal.scores[rows[place]]),
            gain=None if assessed.gains is None else float(assessed.gains[place]),
            doubt=float(doubts[place]),
            label=label(training.targets[rows[place]]),
            suggested_label=label(assessed.suggested[place]),
            helps=bug_ids[assessed.helps[place]].tolist(),
            row=None if contents is None else contents[place],
        )
        for place, training_id in enumerate(training.ids_of(rows))
    ]


def _fix(question: Question, proposal: Proposal, loss_before: float) -> Fix:
    index = question.index
    training, label, objective = index.training, index.signature.label, index.model.objective
    chosen = proposal.changes
    chosen = chosen[np.lexsort((chosen.rows, -proposal.scores[chosen.rows]))]  # As they are ranked.
    changes = [
        Change(training_id, label(old), label(new))
        for training_id, old, new in zip(
            training.ids_of(chosen.rows), training.targets[chosen.rows], chosen.targets, strict=True
        )
    ]
    if proposal.foresee is None:
        return Fix(changes, loss_before, None, None)
    outputs = proposal.foresee(chosen)
    wanted = question.bugs.targets
    fixed = question.wrong & ~objective.wrong(objective.decide(outputs), wanted)
    loss_after = max(float(objective.losses(outputs, wanted).sum()), 0.0)
    return Fix(changes, loss_before, loss_after, int(fixed.sum()))


def _warnings(question: Question, method: Method, count: int) -> list[str]:
    index, options, warnings = question.index, question.options, []
    shortfall = next((m.shortfall for m in index.view.members if m.shortfall), None)
    if options.method == "auto" and shortfall:
        warnings.append(f"{shortfall} The ranking uses the {method} heuristic.")
    if not question.wrong.all():
        right = listing(question.bugs.ids_of(np.flatnonzero(~question.wrong)))
        tolerance = index.model.objective.tolerance
        how = "" if index.view.n_classes else f" (within the tolerance of {tolerance:.4g})"
        ranked = "the rows that support the prediction" if question.explaining else "all the same"
        warnings.append(f"The model already gets {right} right{how}. Ranked {ranked}.")
    if question.reviews:
        counted = (
            "count toward the estimates" if method == "analytic" else "do not move a heuristic"
        )
        warnings.append(
            f"Reviewed rows are left out ({len(question.reviews):,}), and corrections not yet "
            f"trained on ({len(question.corrections):,}) {counted}."
        )
    if count < options.ranked:
        warnings.append(f"Only {count:,} training rows can help, so the ranking is short.")
    return warnings
