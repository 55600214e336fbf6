"""Choose a job's bugs where the request could not: for an alert, or among unchecked bugs."""

from contextlib import suppress
from dataclasses import replace

from modelblame_service.domain.bugs.choice import BugChoice, NoOpenBugs, choose
from modelblame_service.domain.bugs.narrowing import narrow
from modelblame_service.domain.versions import models
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.context import JobContext


def with_final_choice(job: JobContext) -> JobContext:
    """The job, with the open bugs that it is about, now that all have been checked."""
    where, labels = job.request.get("choose_again"), job.request.get("alert_labels")
    if where is None and labels is None:
        return job
    stored_bugs.check(job, open_index(job).header)
    request, warnings = dict(job.request), []
    if labels is not None:
        narrowing = narrow(job.backend, models.get(job.backend, job.model.id), labels)
        where, warnings = narrowing.where, narrowing.warnings
        request |= {"alert_where": where, "warnings": warnings}
    # With none open, the job keeps those that it has, and answers as it does to having none.
    with suppress(NoOpenBugs), job.backend.database.reading() as session:
        chosen = choose(session, job.model, BugChoice(where=where), job.backend.settings.max_bugs)
        request |= chosen.model_dump(mode="json", include={"bugs"})
        request["warnings"] = [*warnings, *chosen.warnings]
    job.amend(request)
    return replace(job, request=request)
