"""Choose a job's bugs again, where the request had to choose among unchecked ones."""

from dataclasses import replace

from modelblame_service.domain.bugs.choice import BugChoice, NoOpenBugs, choose
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.context import JobContext


def with_final_choice(job: JobContext) -> JobContext:
    """The job, with the bugs that it would have been given had they all been checked."""
    if (where := job.request.get("choose_again")) is None:
        return job
    stored_bugs.check(job, open_index(job).header)
    choice, most = BugChoice(where=where), job.backend.settings.max_bugs
    try:
        with job.backend.database.reading() as session:
            chosen = choose(session, job.model, choice, most)
    except NoOpenBugs:
        return job  # It finds that its own are right, and answers as it does to that.
    job.amend(request := job.request | chosen.model_dump(mode="json", include={"bugs", "warnings"}))
    return replace(job, request=request)
