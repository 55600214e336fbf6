"""The refit job: train on the corrected table, register the result, and say what changed."""

from dataclasses import replace
from itertools import compress

import pandas as pd

from modelblame.arrays import Mask
from modelblame.complaints import Bugs
from modelblame.contract.progress import between
from modelblame.contract.resources import ModelResult
from modelblame.data.files.table import Table
from modelblame.index.parts import Header
from modelblame.jobs.outputs import judge_outputs, refit_outputs
from modelblame.jobs.refit import Refit, caveats, judge, refit
from modelblame.jobs.registered import RegisteredModel
from modelblame.reporting.wording import count
from modelblame.retraining.lost_values import refused_rows
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import LEARNED, TrainingData
from modelblame_service.store.tables import BugRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import model_files, tables
from modelblame_worker.artifacts.indexes import open_model, open_outputs
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.registration import register

# Every look-up of a model loads its result.
_MOST_BUGS_LISTED = 1000


def run(job: JobContext) -> ModelResult:
    registration = models.get(job.backend, str(job.model.parent))
    parent = replace(job, model=registration.model)
    job.progress(0.05, "checking that a refit reproduces the model")
    if views := open_outputs(parent, job.model) if parent.model.outputs else {}:
        fitted, warnings = refit_outputs(views)
        model, edits = next(iter(views.values())), [view.edits for view in views.values()]
        trained = Refit(fitted, model.edits, None)
    else:
        model = open_model(parent, refit=job.model)
        warnings, learning = caveats(model), bool(job.request.get("learn_from_reviews"))
        trained = refit(model, learning, between(job.progress, 0.1, 0.6))
        edits = [trained.edits]
    if learned := trained.learned:
        changes = pd.DataFrame(learned.changes, columns=["training_id", "label", "new_label"])
        tables.save(job, LEARNED, Table(changes.assign(made_by="model"), True))
    model_files.save_refit(job, trained.fitted, parent)
    table = TrainingData.of(job.backend, registration)
    tables.save(job, "training_data", table.edited(*edits))
    uploads = ["model", "training_data"]
    if name := tables.holdout_name(parent):
        holdout, refused = (
            tables.load(parent, name),
            _refused(parent.parts[0], name, model, trained),
        )
        if refused.any():
            holdout = replace(holdout, frame=holdout.frame[~refused].reset_index(drop=True))
            warnings.append(
                f"This version's holdout lacks {count(int(refused.sum()), 'row')} of its parent's, "
                "for a value that the corrected table no longer has and the refit does not take."
            )
        if not refused.all():
            tables.save(job, "holdout_data", holdout)
            uploads.append("holdout_data")
    new, result = register(replace(job, request={"uploads": uploads}, done=0.6))

    old = [own.index.header for own in views.values() or [model]]
    stored = _bugs(job, old, [index.header for index in new])
    if views:
        bound = stored_bugs.bind_outputs(old, stored, [b.id for b in stored])[0] if stored else {}
        outcome = judge_outputs(views, trained.fitted, bound)
    else:
        complaint = Bugs(stored_bugs.bind(old[0], stored)) if stored else None
        outcome = judge(model, new[0].model, complaint)
    bugs = outcome.bugs
    outcome = replace(
        outcome,
        bugs=bugs[-_MOST_BUGS_LISTED:],
        bugs_omitted=max(len(bugs) - _MOST_BUGS_LISTED, 0),
        learning=learned.learning if learned else None,
        holdout_id=job.holdouts_used.get(parent.model.id) if outcome.holdout else None,
    )
    if outcome.bugs_omitted:
        warnings.append(
            f"The refit lists only the newest {_MOST_BUGS_LISTED:,} of {len(bugs):,} bugs. "
            f"The list of {job.model.id}'s bugs has them all."
        )
    return result.model_copy(update={"refit": outcome, "warnings": [*result.warnings, *warnings]})


def _refused(parent: JobContext, name: str, model: RegisteredModel, trained: Refit) -> Mask:
    """Of the parent's holdout, the rows that the refit cannot predict."""
    index = model.index
    rows = tables.screened_holdout(parent, index, name).given
    fitted = model.retrainer.adopt(trained.fitted).fitted if parent.output else trained.fitted
    refitted = replace(index.model, fitted=fitted)
    return refused_rows(refitted, rows, index.training, trained.edits)


def _bugs(job: JobContext, old: list[Header], new: list[Header]) -> list[BugRecord]:
    """The stored bugs that both versions can take, and that either gets wrong."""
    query = verdicts.bugs_of(job.model).where(verdicts.STATUS != "closed").order_by(BugRecord.key)
    with job.backend.database.reading() as session:
        stored = session.scalars(query).all()
    before, after = ([f.status for f in stored_bugs.examine(h, stored)] for h in (old, new))
    moves = zip(before, after, strict=True)
    wrong = ("open" in move and "unusable" not in move for move in moves)
    return list(compress(stored, wrong))
