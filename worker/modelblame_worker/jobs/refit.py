"""The refit job: train on the corrected table, register the result, and say what changed."""

from dataclasses import replace
from itertools import compress

import pandas as pd

from modelblame.contract.resources import ModelResult
from modelblame.contract.results import BugOutcome
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.decisions.repairs import from_repaired_sources
from modelblame.data.decisions.standing import Decisions
from modelblame.data.files.table import Table
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.fixing import describe_changes
from modelblame.index.parts import Header, Index
from modelblame.retraining.learning import learn_from_reviews
from modelblame.retraining.outcomes import holdout_outcome, moved_bugs, refit_outcome
from modelblame.retraining.retrainer import NOT_REPRODUCED
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import LEARNED, TrainingData
from modelblame_service.store.tables import BugRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import model_files, tables
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.registration import register

# Every look-up of a model loads its result.
_MOST_BUGS_LISTED = 1000


def run(job: JobContext) -> ModelResult:
    registration = models.get(job.backend, str(job.model.parent))
    parent = replace(job, model=registration.model)
    old, table = open_index(parent), TrainingData.of(job.backend, registration)
    standing = decided.standing(job.backend, parent.model, old.signature, refit=job.model)
    edits, holdout = table.edits(standing), tables.load_holdout(parent, old)

    job.progress(0.05, "checking that a refit reproduces the model")
    retrainer = retrainer_of(old)
    warnings = (
        []
        if edits.change(old.training)
        else ["No review changes a label, so the table is the same."]
    )
    warnings += retrainer.warnings
    if not retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} The corrections are not the only cause of what changed.")
    if holdout is not None and (suspect := _repaired_in(table, holdout, standing)):
        warnings.append(
            f"{suspect:,} holdout rows meet a repair's condition, and are not repaired. If they "
            "have its fault too, the holdout's figures count against the repair."
        )

    trained, learning = edits, None
    if job.request.get("learn_from_reviews"):
        changes, learning = learn_from_reviews(
            old,
            retrainer,
            standing.reviews,
            edits,
            holdout,
            lambda share, stage: job.progress(0.1 + 0.2 * share, stage),
        )
        trained = edits.then(Edits(changes))
        tables.save(job, LEARNED, Table(_learned_table(old, changes), True))

    job.progress(0.3, "training")
    fitted = retrainer.fit_whole(trained.apply(old.training))
    model_files.save_refit(job, fitted, parent)
    tables.save(job, "training_data", table.edited(trained))
    uploads = ["model", "training_data"]
    if name := tables.holdout_name(parent):
        tables.save(job, "holdout_data", tables.load(parent, name))
        uploads.append("holdout_data")
    new, result = register(replace(job, request={"uploads": uploads}, done=0.6))

    bugs, newly_wrong = _bugs(job, old.header, new.header)
    judged = None if holdout is None else holdout_outcome(holdout, old.model, new.model)
    outcome = replace(
        refit_outcome(old.training, edits, bugs, newly_wrong, judged, retrainer.retrained),
        bugs=bugs[-_MOST_BUGS_LISTED:],
        bugs_omitted=max(len(bugs) - _MOST_BUGS_LISTED, 0),
        learning=learning,
    )
    if outcome.bugs_omitted:
        warnings.append(
            f"The refit lists only the newest {_MOST_BUGS_LISTED:,} of {len(bugs):,} bugs. "
            f"GET /v1/models/{job.model.id}/bugs has them all."
        )
    return result.model_copy(update={"refit": outcome, "warnings": [*result.warnings, *warnings]})


def _repaired_in(table: TrainingData, holdout: Dataset, standing: Decisions) -> int:
    columns = Columns(holdout, table.signature, label_column=table.label_column)
    return int(from_repaired_sources(columns, [bound.repair for bound in standing.repairs]).sum())


def _learned_table(index: Index, changes: Relabelling) -> pd.DataFrame:
    found = pd.DataFrame(
        describe_changes(changes, index.training, index.signature),
        columns=["training_id", "label", "new_label"],
    )
    return found.assign(made_by="model")


def _bugs(job: JobContext, old: Header, new: Header) -> tuple[list[BugOutcome], int]:
    """The bugs that either version gets wrong, and how many only the new one does."""
    query = verdicts.bugs_of(job.model).where(verdicts.STATUS != "closed").order_by(BugRecord.key)
    with job.backend.database.reading() as session:
        stored = session.scalars(query).all()
    before, after = ([f.status for f in stored_bugs.examine(h, stored)] for h in (old, new))
    moves = zip(before, after, strict=True)
    wrong = ("open" in move and "unusable" not in move for move in moves)
    if not (kept := list(compress(stored, wrong))):
        return [], 0
    return moved_bugs(old.signature, stored_bugs.bind(old, kept), old.model, new.model)
