"""Answer a diagnosis: find the suspects, prove their remedies, and say what is left unexplained."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame.adapters.networks import Network
from modelblame.arrays import Ints, Mask, top
from modelblame.complaints import Bugs, Complaint
from modelblame.contract.diagnoses import NO_BUGS, Cause, DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis import sentences
from modelblame.diagnosis.chance import generator
from modelblame.diagnosis.examiner import Examiner
from modelblame.diagnosis.proof.corrections import try_correction
from modelblame.diagnosis.proof.refits import Proof
from modelblame.diagnosis.proof.trial import Ruling, Trial
from modelblame.diagnosis.search import find_suspects
from modelblame.diagnosis.search.changes import within_changes
from modelblame.diagnosis.search.clock import steps_of
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.suspects import Suspect
from modelblame.errors import InputError
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import on_holdout
from modelblame.retraining.retrainer import NOT_REPRODUCED, Retrainer

_MOST_BUGS = 1000
# Fewer bugs are all needed to find a cause, and leave none to prove it on.
_FEWEST_TO_SPLIT = 24
_MEMORISED = (
    "A network that has learned wrong labels makes them look right, which can hide a cause. "
    "Give base_model, the network before fine-tuning."
)


def diagnose(
    examiner: Examiner,
    retrainer: Retrainer,
    complaint: Complaint | None,
    options: DiagnosisOptions,
    warnings: Sequence[str] = (),
    progress: Progress = silent,
    changes: Ints | None = None,
) -> DiagnosisResult:
    """The complaint is by default the holdout's worst errors. What was decided is not found again.

    `changes` numbers each row's kind of change since an earlier version. Rows at 0 are no suspects.
    """
    index, columns, holdout = examiner.index, examiner.columns, examiner.holdout
    warnings, bugs = [*index.header.warnings, *warnings], complaint.bugs if complaint else None
    if complaint is not None:
        complaint.measure(index.model)  # Refuse now what it cannot take.
    elif holdout is None:
        raise InputError(NO_BUGS, "bugs")
    else:
        complaint = worst_errors(index.model, holdout)
    count = 0 if complaint is None else len(complaint.rows)
    if examiner.obstacle:
        return DiagnosisResult([], count, 0, [*warnings, examiner.obstacle])

    progress(0.05, "searching for groups")
    edits = examiner.decisions.edits_to(columns)
    kept = None if changes is None else changes[edits.kept(len(changes))]
    sample = examiner.sample(edits.apply(index.training), _read(holdout), _read(bugs), kept)
    findings = find_suspects(sample)
    suspects = findings.suspects
    if changes is not None:
        suspects = within_changes(suspects, columns, changes > 0, warnings)

    proof = Proof(retrainer, edits, complaint, options.max_refits, progress)
    trial = Trial(
        proof,
        columns,
        examiner.decisions,
        examiner.judges,
        _days(sample, examiner),
        _unread(holdout),
    )
    causes = [
        _serving_cause(own, examiner, bugs if own.witness == "bugs" else holdout, warnings)
        for own in suspects
        if own.side == "serving"
    ]
    rulings = trial.rulings([own for own in suspects if own.side == "training"])
    room = 1 - sum(cause.explains or 0 for cause in causes)
    total = sum(own.suspect.excess for own in rulings) + findings.loss_without_cause
    causes += [
        _training_cause(own, examiner, room * own.suspect.excess / max(total, 1e-9), warnings)
        for own in rulings
    ]
    causes.sort(key=lambda cause: not cause.proven)

    if any(ruling.outcome for ruling in rulings):
        warnings += retrainer.warnings
        if not retrainer.baseline.reproduced:
            warnings.append(
                f"{NOT_REPRODUCED} Each repair is measured against that unchanged refit."
            )
    if (
        not causes
        and isinstance(index.model.fitted, Network)
        and index.header.base_embeddings is None
    ):
        warnings.append(_MEMORISED)
    return DiagnosisResult(
        causes,
        count,
        proof.refits,
        list(dict.fromkeys(warnings)),
        advice=sentences.advice(findings, bool(causes), edits.change(index.training)),
        unexplained=float(max(1 - sum(cause.explains or 0 for cause in causes), 0)),
    )


def worst_errors(model: Model, holdout: Dataset) -> Bugs | None:
    """A gross fault can widen the default tolerance until none is wrong. Then, the worst tenth."""
    found = on_holdout(model, holdout)
    losses, wrong = found.losses, found.unmet
    if not (wrong.any() or model.task.is_classifier):
        wrong = losses >= np.quantile(losses, 0.9)
    rows = top(losses * wrong, _MOST_BUGS)
    return Bugs(holdout.subset(rows)) if len(rows) else None


def _unread(rows: Dataset | None) -> Mask:
    """The half of some witnesses that the search does not read, so that it can prove a cause."""
    size = len(rows or ())
    return np.asarray((generator().permutation(size) % 2 == 1) & (size >= _FEWEST_TO_SPLIT))


def _read(rows: Dataset | None) -> Dataset | None:
    return None if rows is None else rows.subset(np.flatnonzero(~_unread(rows)))


def _days(sample: Sample, examiner: Examiner) -> Ints | None:
    """The day of each holdout row, if it has the training table's column of times."""
    if sample.clock is not None and examiner.holdout is not None:
        with suppress(InputError):
            holdout = replace(examiner.columns, dataset=examiner.holdout, id_column=None)
            codes, times = pd.factorize(holdout.cells(sample.clock.axis.column, "where"), sort=True)
            return np.asarray(np.append(steps_of(times), -1)[codes]) if len(times) else None
    return None


def _training_cause(
    ruling: Ruling, examiner: Examiner, weight: float, warnings: list[str]
) -> Cause:
    """`weight` is its rows' share of all the excess loss that was found."""
    suspect, outcome, where = ruling.suspect, ruling.outcome, ruling.repair.where
    if ruling.stacked:
        warnings.append("A later cause was measured with the first one's repair in place.")
    cause = _cause(suspect, weight * suspect.share, ruling.doubt, warnings)
    return replace(
        cause,
        where=where,
        rows=int(examiner.columns.meet(where).sum()),
        helps=outcome.helps if outcome else [],
        repair=ruling.repair,
        contrast=replace(cause.contrast, after=None) if ruling.repair.remove else cause.contrast,
        verification=outcome.verification if outcome else None,
    )


def _serving_cause(
    suspect: Suspect, examiner: Examiner, served: Dataset | None, warnings: list[str]
) -> Cause:
    assert served is not None
    index, correction = examiner.index, suspect.repairs[0]
    columns = replace(examiner.columns, dataset=served)
    tried = try_correction(index.model, correction, columns, _unread(served), index.training)
    cause = _cause(
        suspect, suspect.share if tried.share is None else tried.share, tried.doubt, warnings
    )
    return replace(
        cause,
        rows=len(served),
        helps=tried.helps if suspect.witness == "bugs" else [],
        correction=correction,
        verification=tried.verification,
    )


def _cause(suspect: Suspect, explains: float, doubt: str | None, warnings: list[str]) -> Cause:
    if doubt:
        warnings.append(f"A cause is not proven: {doubt[0].lower()}{doubt[1:].rstrip('.')}.")
    return Cause(
        where=suspect.where,
        rows=0,
        fault=suspect.fault,
        column=next(iter(suspect.columns), None),
        evidence=sentences.evidence(suspect.side, suspect.mechanism, explains, proven=not doubt),
        examples=suspect.examples,
        helps=[],
        repair=None,
        proven=not doubt,
        verification=None,
        contrast=suspect.contrast,
        side=suspect.side,
        explains=float(explains),
    )
