"""The use case of training the next version on the corrected table."""

from pydantic import Field, StrictBool
from sqlalchemy.orm import Session

from modelblame.contract.actions import WEIGHTS
from modelblame.contract.options import TOLERANCES, Options
from modelblame.errors import InputError, show
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import catalogue, models
from modelblame_service.domain.versions.training_data import column_for_weights
from modelblame_service.jobs import access, lifecycle
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord

_RECENT = 4


class RefitRequest(Options):
    learn_from_reviews: StrictBool = Field(
        False, description="Extend what the reviews show to other rows, if the holdout agrees."
    )


def request_refit(
    backend: Backend,
    model_id: str,
    request: RefitRequest,
    person: str,
    receipt: Receipt | None = None,
    reuse: bool = False,
) -> JobRecord:
    """The new version takes the reviews and repairs as they stand now.

    With `reuse`, a refit that was made of just those is given instead of a second one.
    """

    def create(session: Session) -> JobRecord:
        registration = models.find(session, model_id)
        parent, result = registration.model, models.ready(registration)
        if parent.is_language:
            raise InputError(
                "The service does not fine-tune a language model. Export the corrected table "
                f"(modelblame export {parent.id} corrected.{parent.fields['table_format']}), train "
                f"on it, and register the result as {show(parent.name)}. That version takes over "
                "the decisions, and says which bugs are gone.",
                "model_id",
            )
        if request.learn_from_reviews:
            models.require_one_output(parent, "Learning from reviews", "learn_from_reviews")
        if reuse and (same := up_to_date(session, parent).get(request.learn_from_reviews)):
            return same
        # A loss or a tolerance of its own would change what counts as a bug.
        fields = parent.fields | result.model_dump(include={"loss", *TOLERANCES})
        if result.outputs:
            fields["by_output"] = {
                o.name: o.model_dump(include={"loss", *TOLERANCES}) for o in result.outputs
            }
        effects = decided.standing_repairs(session, parent).effects(fields["label_column"])
        if any(len(own.written.get(WEIGHTS, ())) for own in effects):
            fields["weight_column"] = column_for_weights(fields["weight_column"], result.signature)
        job = models.add(session, "refit", fields, request.model_dump(), lifecycle.new_id(), parent)
        job.after = lifecycle.coming_holdout(session, parent)
        decided.inherit(session, parent, job.model, result)
        events.add(session, parent, person, "refitted", "model", job.model.id)
        return job

    return access.submit(backend, receipt, create)


def up_to_date(session: Session, parent: ModelRecord) -> dict[bool, JobRecord]:
    """The recent refits that have the decisions which stand now, by whether they learn."""
    found: dict[bool, JobRecord] = {}
    for job in catalogue.refits_of(session, parent, _RECENT):
        if decided.changed_since(session, parent, job.model.created_at):
            break
        if job.status not in ("failed", "cancelled"):
            found.setdefault(bool(job.request.get("learn_from_reviews")), job)
    return found
