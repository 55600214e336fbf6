"""Answer a diagnosis: find the suspects, prove their remedies, and say what is left unexplained."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from modelblame.adapters.networks import Network
from modelblame.arrays import Ints, top
from modelblame.complaints import Bugs, Complaint
from modelblame.contract.diagnoses import NO_BUGS, DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.traffic import Traffic
from modelblame.diagnosis import sentences
from modelblame.diagnosis.court import Court
from modelblame.diagnosis.examiner import Examiner
from modelblame.diagnosis.proof.refits import Proof
from modelblame.diagnosis.search import find_suspects
from modelblame.diagnosis.search.baseline import Baseline
from modelblame.diagnosis.search.changes import within_changes
from modelblame.diagnosis.search.suspects import Findings
from modelblame.diagnosis.search.traffic import TrafficSearch
from modelblame.diagnosis.search.training import TrainingSearch
from modelblame.diagnosis.witnesses import Witnesses, read
from modelblame.errors import InputError
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import on_holdout
from modelblame.retraining.retrainer import NOT_REPRODUCED, Retrainer

_MOST_BUGS = 1000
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
    traffic: Traffic | None = None,
) -> DiagnosisResult:
    """The complaint is by default the holdout's worst errors. What was decided is not found again.

    `changes` numbers each row's kind of change since an earlier version. Rows at 0 are no suspects.
    """
    index, columns, holdout = examiner.index, examiner.columns, examiner.holdout
    warnings = [*index.header.warnings, *warnings]
    witnesses = Witnesses(columns, holdout, complaint.bugs if complaint else None, traffic)
    if complaint is not None:
        complaint.measure(index.model)  # Refuse now what it cannot take.
    elif traffic is None:
        if holdout is None:
            raise InputError(NO_BUGS, "bugs")
        complaint = worst_errors(index.model, holdout)
    count = 0 if complaint is None else len(complaint.rows)
    if examiner.obstacle:
        return DiagnosisResult([], count, 0, [*warnings, examiner.obstacle])

    progress(0.05, "searching for groups")
    edits = examiner.decisions.edits_to(columns)
    kept = None if changes is None else changes[edits.kept(len(changes))]
    served = witnesses.labelled_traffic
    sample = examiner.sample(
        edits.apply(index.training), read(served or holdout), read(witnesses.bugs), kept
    )
    in_traffic = None if traffic is None else partial(_search_of_traffic, examiner, witnesses)
    findings = find_suspects(sample, in_traffic, holdout_is_traffic=served is not None)
    if changes is not None:
        findings.suspects = within_changes(findings.suspects, columns, changes > 0, warnings)

    proof = Proof(retrainer, edits, complaint, options.max_refits, progress)
    clock = None if sample.clock is None else sample.clock.axis.column
    causes = Court(examiner, witnesses, proof, clock, warnings).causes(findings)
    if proof.refits:
        warnings += retrainer.warnings
        if not retrainer.baseline.reproduced:
            warnings.append(f"{NOT_REPRODUCED} Each repair is measured against that refit.")
    lacks_base = isinstance(index.model.fitted, Network) and index.header.base_embeddings is None
    if lacks_base and not causes:
        warnings.append(_MEMORISED)
    return DiagnosisResult(
        causes,
        count,
        proof.refits,
        list(dict.fromkeys(warnings)),
        advice=sentences.advice(findings, bool(causes), edits.change(index.training), traffic),
        unexplained=float(max(1 - sum(cause.explains or 0 for cause in causes), 0)),
    )


def worst_errors(model: Model, holdout: Dataset) -> Bugs | None:
    """A gross fault can widen the default tolerance until none is wrong. Then, the worst tenth."""
    found = on_holdout(model, holdout)
    losses, wrong = found.losses, found.unmet
    if not (wrong.any() or model.task.is_classifier):
        wrong = losses >= np.quantile(losses, 0.9)
    rows = holdout.whole_queries(top(losses * wrong, _MOST_BUGS))
    return Bugs(holdout.subset(rows)) if len(rows) else None


def _search_of_traffic(
    examiner: Examiner, witnesses: Witnesses, search: TrainingSearch
) -> TrafficSearch:
    traffic = witnesses.traffic
    assert traffic is not None
    baseline = Baseline(search, partial(examiner.sample_of_traffic, traffic.rows))
    return TrafficSearch(
        baseline, Findings(), traffic.labelled & ~witnesses.unread_traffic, traffic.asked
    )
