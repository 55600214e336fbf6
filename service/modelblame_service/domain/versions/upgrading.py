"""Regressors that a release registered, which judged them all by squared error."""

from sqlalchemy import select

from modelblame_service.jobs import lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord


def ask_for_losses(backend: Backend) -> None:
    """Only a worker can read a model's loss, so queue a check for each. The newest come first."""
    waiting = select(JobRecord.model_key).filter_by(kind="bug_check", status="queued")
    query = (
        select(ModelRecord)
        .join(JobRecord, ModelRecord.job_id == JobRecord.id)
        .where(
            ~ModelRecord.deleted,
            ModelRecord.key.not_in(waiting),
            JobRecord.result["task"].as_string() == "regression",
            JobRecord.result["loss"].as_string().is_(None),
        )
    )
    with backend.database.writing() as session:
        for model in session.scalars(query.order_by(ModelRecord.key.desc())).all():
            if not model.outputs:  # Those name a loss for each output.
                lifecycle.add(session, "bug_check", "slow", model, {})
