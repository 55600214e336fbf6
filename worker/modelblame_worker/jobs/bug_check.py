"""The job that finds which of a name's new bugs one version gets wrong."""

from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_headers
from modelblame_worker.context import JobContext


def run(job: JobContext) -> dict[str, int]:
    return {"checked": stored_bugs.check(job, open_headers(job))}
