"""The last step of a registration: take over the earlier versions' reviews and repairs."""

from modelblame.contract.resources import ModelResult
from modelblame.data.tables.conditions import Columns
from modelblame.index.parts import Index
from modelblame_service.domain.decisions.carrying import carry_into
from modelblame_worker.context import JobContext


def with_decisions(job: JobContext, index: Index, result: ModelResult) -> ModelResult:
    fields = job.model.fields
    if fields.get("carry_reviews") is False:
        return result
    job.progress(0.95, "carrying reviews and repairs")
    table = Columns(
        index.training,
        index.signature,
        label_column=fields["label_column"],
        id_column=fields["id_column"],
    )
    carried, warnings = carry_into(job.backend, job.model, table)
    return result.model_copy(update={"carried": carried, "warnings": [*result.warnings, *warnings]})
