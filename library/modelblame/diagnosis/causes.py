"""Answer a diagnosis: find the suspects, and prove their repairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelblame.adapters.inspection import submodels_of
from modelblame.adapters.networks import Network
from modelblame.arrays import Ints, top
from modelblame.complaints import Bugs, Complaint
from modelblame.contract.diagnoses import NO_BUGS, DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.changes import within_changes
from modelblame.diagnosis.faults import Suspect
from modelblame.diagnosis.proof import Proof
from modelblame.diagnosis.sample import Sample
from modelblame.diagnosis.suspects import find_suspects
from modelblame.diagnosis.trial import Trial
from modelblame.doubt.feature_space import FeatureSpace
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.retraining.outcomes import on_holdout
from modelblame.retraining.retrainer import NOT_REPRODUCED, Retrainer

_MOST_BUGS = 1000
_FEWEST_ROWS = 40
# Too few bugs cannot crowd anywhere.
_FEWEST_BUGS_SCANNED = 8
_MEMORISED = (
    "A network that has learned wrong labels makes them look right, which can hide a cause. "
    "Give base_model, the network before fine-tuning."
)


def diagnose(
    index: Index,
    retrainer: Retrainer,
    complaint: Complaint | None,
    holdout: Dataset | None,
    decisions: Decisions,
    options: DiagnosisOptions,
    label_column: str = "label",
    warnings: Sequence[str] = (),
    progress: Progress = silent,
    changes: Ints | None = None,
) -> DiagnosisResult:
    """The complaint is by default the holdout's worst errors. What was decided is not found again.

    `changes` numbers each row's kind of change since an earlier version. Rows at 0 are no suspects.
    """
    warnings = [*index.header.warnings, *warnings]
    if complaint is None:
        if holdout is None:
            raise InputError(NO_BUGS, "bugs")
        complaint = worst_errors(index.model, holdout)
    else:
        complaint.measure(index.model)  # Refuse now what it cannot take.
    bugs = None if complaint is None else complaint.bugs
    columns = Columns(index.training, index.signature, label_column=label_column)
    edits = decisions.edits_to(columns)

    progress(0.05, "searching for groups")
    kept = None if changes is None else changes[edits.kept(len(changes))]
    suspects = suspects_in(
        index, edits.apply(index.training), holdout, bugs, label_column, warnings, kept
    )
    if changes is not None:
        suspects = within_changes(suspects, columns, changes > 0, warnings)
    proof = Proof(retrainer, edits, complaint, holdout, options.max_refits, progress)
    causes = Trial(proof, columns, decisions, warnings).causes(suspects)
    if changes is not None and len(causes) < len(suspects):
        warnings.append(
            "Some changed rows look faulty, but their repair was refused or harmed the holdout. "
            "A fix with since ranks them singly."
        )
    if causes and holdout is None:
        warnings.append("There is no holdout to judge the repairs on, so no cause is proven.")
    if proof.shortfall:
        warnings.append(f"A cause is unproven. {proof.shortfall}")
    if proof.refits and any(cause.verification for cause in causes):
        warnings += retrainer.warnings
        if not retrainer.baseline.reproduced:
            warnings.append(
                f"{NOT_REPRODUCED} Each repair is measured against that unchanged refit."
            )
    return DiagnosisResult(causes, len(bugs or ()), proof.refits, list(dict.fromkeys(warnings)))


def suspects_in(
    index: Index,
    training: Dataset,
    holdout: Dataset | None,
    bugs: Dataset | None,
    label_column: str,
    warnings: list[str],
    changes: Ints | None = None,
) -> list[Suspect]:
    """The search, which trains nothing of the user's. It adds to `warnings` if it cannot run."""
    if index.schema is None:
        warnings.append("A sparse matrix has no named columns, so no group of rows can be named.")
        return []
    if np.count_nonzero(training.sample_weights()) < _FEWEST_ROWS:
        warnings.append(f"A table of under {_FEWEST_ROWS} rows is too small to show a cause.")
        return []
    submodel = submodels_of(index.model.fitted)[0]
    # A fine-tuned network's embeddings hold the labels, and its base's do not. Only training rows
    # have those, but trusted rows serve only to cut features, and a text or an image has no cuts.
    features = (training.table[f.name] for f in index.schema.features if f.required)
    uncut = all(cells.dtype.kind not in "biuf" for cells in features)
    base = index.header.base_embeddings if uncut else None
    if base is not None:
        holdout = bugs = None
    by_bugs = holdout is None and len(bugs or ()) >= _FEWEST_BUGS_SCANNED
    sample = Sample.draw(
        training,
        bugs if by_bugs else holdout,
        index.schema,
        index.signature,
        lambda inputs: index.neighbours.points_of(submodel.transform(inputs)),
        changes,
    )
    if base is not None:
        space = FeatureSpace(base[index.training.find(sample.ids, "training_data")])
        sample = replace(sample, label_free_points=space.standardised())
    suspects = find_suspects(sample, by_bugs, label_column)
    if not suspects and uncut and base is None and isinstance(index.model.fitted, Network):
        warnings.append(_MEMORISED)
    return suspects


def worst_errors(model: Model, holdout: Dataset) -> Bugs | None:
    """A gross fault can widen the default tolerance until none is wrong. Then, the worst tenth."""
    found = on_holdout(model, holdout)
    losses, wrong = found.losses, found.unmet
    if not (wrong.any() or model.task.is_classifier):
        wrong = losses >= np.quantile(losses, 0.9)
    rows = top(losses * wrong, _MOST_BUGS)
    return Bugs(holdout.subset(rows)) if len(rows) else None
