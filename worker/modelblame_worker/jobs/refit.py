"""The refit job: train on the corrected table, register the result, and say what changed."""

from dataclasses import replace

import numpy as np

from modelblame.index import Index
from modelblame.refit.outcomes import bug_outcomes, holdout_outcome
from modelblame.refit.retrainer import NOT_REPRODUCED
from modelblame.resources import ModelResult
from modelblame.results import BugOutcome, RefitOutcome
from modelblame_service import models, reviews
from modelblame_service.bugs import verdicts
from modelblame_service.store.tables import BugRecord
from modelblame_service.training_data import HOLDOUT, TrainingData
from modelblame_worker import model_files, stored_bugs, tables
from modelblame_worker.indexes import open_index
from modelblame_worker.jobs.registration import register
from modelblame_worker.retraining import StoredRetrainer
from modelblame_worker.running import Running


def run(job: Running) -> ModelResult:
    registration = models.get(job.backend, str(job.model.parent))
    parent = replace(job, model=registration.model)
    old, settled = open_index(parent), reviews.labels(job.backend, job.model)
    targets = old.training.targets.copy()
    for row, label in settled.items():
        targets[row] = old.signature.check_label(label, "label")
    corrections = int(np.count_nonzero(targets != old.training.targets))

    job.progress(0.05, "checking that a refit reproduces the model")
    retrainer = StoredRetrainer(parent, old)
    warnings = [] if corrections else ["No review changes a label, so the table is the same."]
    if not retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The corrections are not the only cause of what changed.")
    job.progress(0.3, "training")
    model_files.save(job, retrainer.fit_whole(targets), model_files.stored_format(parent))
    tables.save(job, "training_data", TrainingData.of(job.backend, registration).read(settled))
    if (holdout := tables.load_holdout(parent, old)) is not None:
        tables.save(job, "holdout_data", tables.load(parent, HOLDOUT))

    new, result = register(replace(job, done=0.6))
    bugs, newly_wrong = _bugs(job, old, new)
    outcome = RefitOutcome(
        corrections=corrections,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_newly_wrong=newly_wrong,
        bugs=bugs,
        holdout=None if holdout is None else holdout_outcome(holdout, old.model, new.model),
    )
    return result.model_copy(update={"refit": outcome, "warnings": [*result.warnings, *warnings]})


def _bugs(job: Running, old: Index, new: Index) -> tuple[list[BugOutcome], int]:
    """The bugs that either version gets wrong, and how many only the new one does."""
    query = verdicts.bugs_of(job.model).where(verdicts.STATUS != "closed").order_by(BugRecord.key)
    with job.backend.database.reading() as session:
        stored = session.scalars(query).all()
    before, after = ([f.status for f in stored_bugs.examine(i, stored)] for i in (old, new))
    moves = list(zip(before, after, strict=True))
    kept = [
        b
        for b, move in zip(stored, moves, strict=True)
        if "open" in move and "unusable" not in move
    ]
    if not kept:
        return [], 0
    bugs = stored_bugs.bind(old, kept)
    predictions = (index.model.predict(bugs.inputs()) for index in (old, new))
    return bug_outcomes(old, bugs, *predictions), moves.count(("fixed", "open"))
