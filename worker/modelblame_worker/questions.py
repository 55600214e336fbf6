"""Read what a fix or a diagnosis asks: its bugs, and with `since` the earlier version."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from modelblame.complaints import Bugs
from modelblame.contract.resources import ENDED
from modelblame.data.tables.dataset import Dataset
from modelblame.jobs.registered import RegisteredModel
from modelblame.since.question import Question, ask, new_bugs
from modelblame.since.versions import Versions
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.bugs.choice import BugChoice, ChosenBugs, NoOpenBugs, choose
from modelblame_service.domain.questions.narrowing import narrow
from modelblame_service.domain.questions.since import blaming, require_comparable
from modelblame_service.domain.versions import models
from modelblame_service.jobs import lifecycle
from modelblame_service.problems import NotFound
from modelblame_service.store.tables import BugRecord, JobRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_headers, open_model, open_version
from modelblame_worker.context import JobContext

_BATCH = 1000


def with_final_choice(job: JobContext, check: Callable[[], int] | None = None) -> JobContext:
    """The job, with the bugs that its request could not choose: an alert's, or unchecked ones.

    A language model has its own way to `check` bugs.
    """
    where, labels = job.request.get("choose_again"), job.request.get("alert_labels")
    if where is None and labels is None:
        return job
    if check is None:
        stored_bugs.check(job, open_headers(job))
    else:
        check()
    request, warnings = dict(job.request), list[str]()
    if labels is not None:
        where, warnings = narrow(job.backend, models.get(job.backend, job.model.id), labels)
        request |= {"alert_where": where, "warnings": warnings}
    # With none open, the job keeps those that it has, and answers as it does to having none.
    with suppress(NoOpenBugs), job.backend.database.reading() as session:
        chosen = choose(session, job.model, BugChoice(where=where), job.backend.settings.max_bugs)
        request |= chosen.model_dump(mode="json", include={"bugs"})
        request["warnings"] = [*warnings, *chosen.warnings]
    job.amend(request)
    return replace(job, request=request)


def open_both(job: JobContext, since: str | None) -> tuple[RegisteredModel, Versions | None]:
    """The job's model, and its comparison with the earlier version if one is named."""
    if since is None:
        return open_model(job), None
    versions = _open_versions(job, since)
    return open_model(job, versions.new.index), versions


def _open_versions(job: JobContext, since: str) -> Versions:
    later = models.get(job.backend, job.model.id)
    with blaming(since):
        earlier = _registered(job, since)
        require_comparable(earlier, later)
        job.progress(0.02, "comparing the versions")
        old = open_version(replace(job, model=earlier.model))
    return Versions(old, open_version(job))


def _registered(job: JobContext, since: str) -> JobRecord:
    """If it is still being registered, this attempt ends and the job waits for it."""
    with job.backend.database.writing() as session:
        try:
            earlier = models.find(session, since)
        except NotFound as error:
            raise NotFound(f"{since} has been deleted. Name another version as since.") from error
        if earlier.status not in ENDED and (own := lifecycle.held(session, job.id, job.attempt)):
            own.after = earlier.id
            lifecycle.requeue(own, f"waiting for {since}")
    models.ready(earlier)
    return earlier


def question_of(
    job: JobContext, model: RegisteredModel, versions: Versions | None, chosen: ChosenBugs
) -> Question:
    """Raises `NoOpenBugs` if there is neither a bug nor an earlier version to find some by."""
    if versions is None or chosen.bugs:
        index = model.index
        bugs, warnings = stored_bugs.bind_chosen(index.header, chosen, job.model.id, index.training)
        return ask(Bugs(bugs), warnings, versions)
    stored, taken, warnings = _stored(job, versions)
    return new_bugs(versions, model.holdout, stored, taken, job.backend.settings.max_bugs, warnings)


def _stored(job: JobContext, versions: Versions) -> tuple[Dataset | None, list[str], list[str]]:
    """The stored bugs that are new, every stored bug's id, and warnings.

    Verdicts cannot say, as each version's was reached under its own tolerance.
    """
    old, new = versions.old.index.header, versions.new.index.header
    query = verdicts.bugs_of(job.model, BugRecord, verdicts.STATUS).order_by(BugRecord.key)
    found, taken, unknown, last = list[BugRecord](), list[str](), 0, -1
    size = None if new.model.task.ranks else _BATCH  # A batch would cut a query in two.
    while True:
        with job.backend.database.reading() as session:
            batch: Sequence[Any] = session.execute(
                query.where(BugRecord.key > last).limit(size)
            ).all()
        if not batch:
            break
        last = batch[-1][0].key
        taken += [bug.id for bug, _ in batch]
        bugs = [bug for bug, status in batch if status not in ("closed", "unusable")]
        now = zip(bugs, stored_bugs.examine([new], bugs), strict=True)
        wrong = [bug for bug, finding in now if finding.status == "open"]
        before = [finding.status for finding in stored_bugs.examine([old], wrong)]
        found += [bug for bug, status in zip(wrong, before, strict=True) if status == "fixed"]
        unknown += before.count("unusable")
    said = f"The earlier version cannot take {unknown:,} of the stored bugs, which are left out."
    return stored_bugs.bind(new, found) if found else None, taken, [said] * bool(unknown)
