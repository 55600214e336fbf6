"""The refit job: train on the corrected table, register the result, and say what changed."""

from dataclasses import replace

from modelblame.contract.resources import ModelResult
from modelblame.contract.results import BugOutcome, RefitOutcome
from modelblame.index.parts import Header
from modelblame.retraining.outcomes import bug_outcomes, holdout_outcome
from modelblame.retraining.retrainer import NOT_REPRODUCED
from modelblame_service.domain import models, reviews
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.training_data import HOLDOUT, TrainingData
from modelblame_service.store.tables import BugRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import model_files, tables
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.registration import register


def run(job: JobContext) -> ModelResult:
    registration = models.get(job.backend, str(job.model.parent))
    parent = replace(job, model=registration.model)
    old = open_index(parent)
    edits = reviews.edits(job.backend, job.model, old.signature)
    corrections = len(edits.corrections(old.training.targets))

    job.progress(0.05, "checking that a refit reproduces the model")
    retrainer = retrainer_of(old)
    warnings = [] if corrections else ["No review changes a label, so the table is the same."]
    warnings += retrainer.warnings
    if not retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The corrections are not the only cause of what changed.")
    job.progress(0.3, "training")
    fitted = retrainer.fit_whole(edits.apply(old.training))
    model_files.save(job, fitted, model_files.stored_format(parent))
    tables.save(job, "training_data", TrainingData.of(job.backend, registration).edited(edits))
    if (holdout := tables.load_holdout(parent, old)) is not None:
        tables.save(job, "holdout_data", tables.load(parent, HOLDOUT))

    new, result = register(replace(job, done=0.6))
    bugs, newly_wrong = _bugs(job, old.header, new.header)
    outcome = RefitOutcome(
        corrections=corrections,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_newly_wrong=newly_wrong,
        bugs=bugs,
        holdout=None if holdout is None else holdout_outcome(holdout, old.model, new.model),
    )
    return result.model_copy(update={"refit": outcome, "warnings": [*result.warnings, *warnings]})


def _bugs(job: JobContext, old: Header, new: Header) -> tuple[list[BugOutcome], int]:
    """The bugs that either version gets wrong, and how many only the new one does."""
    query = verdicts.bugs_of(job.model).where(verdicts.STATUS != "closed").order_by(BugRecord.key)
    with job.backend.database.reading() as session:
        stored = session.scalars(query).all()
    before, after = ([f.status for f in stored_bugs.examine(h, stored)] for h in (old, new))
    moves = list(zip(before, after, strict=True))
    kept = [
        b
        for b, move in zip(stored, moves, strict=True)
        if "open" in move and "unusable" not in move
    ]
    if not kept:
        return [], 0
    bugs = stored_bugs.bind(old, kept)
    predictions = (header.model.predict(bugs.inputs()) for header in (old, new))
    return bug_outcomes(old.model.objective, old.signature, bugs, *predictions), moves.count(
        ("fixed", "open")
    )
