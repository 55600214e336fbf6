"""Read a project's annotations, as reviews or as bugs. Reading them twice changes nothing."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import select

from modelblame.contract.options import parse
from modelblame.contract.resources import TransferResult
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells import vectors
from modelblame.data.files.readers.cells import as_number
from modelblame.errors import InputError
from modelblame.reporting.wording import count
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.decisions import decided, reviews
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.integrations.label_studio import find_link
from modelblame_service.problems import NotFound, Unavailable
from modelblame_service.store.tables import BugRecord, JobRecord, ReviewRecord, now
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.context import JobContext
from modelblame_worker.integrations.label_studio_api import Annotation, LabelStudio, Task

_MOST_WARNINGS = 20
_READERS = {"number": as_number, "vector": vectors.parsed}


def run(job: JobContext) -> TransferResult:
    project, studio = job.request["project"], LabelStudio(job.backend.settings)
    with job.backend.database.reading() as session:
        if (link := find_link(session, project)) is None:
            raise NotFound(f"The project {project} is no longer linked to a model.")
    registration = resolve(job.backend, link.model_id)
    models.require_one_output(registration.model, "Label Studio")
    if (model := models.result_of(registration)) is None:
        raise Unavailable(f"{registration.model.id} is still being registered.")
    reader = _Reader(replace(job, model=registration.model), registration, model.signature, studio)
    pages: Iterable[list[Task]]
    if number := job.request.get("task"):
        task = studio.find(Task, f"tasks/{number}/")
        pages = [[task]] if task and task.project == project else []
    else:
        reader.warnings += studio.ensure_webhook(project)
        pages = studio.tasks(project)
    changed = sum(map(reader.reviews if link.purpose == "reviews" else reader.bugs, pages))
    return TransferResult(
        summary=f"The project {project} added or changed {count(changed, link.purpose[:-1])}.",
        url=f"{studio.url}/projects/{project}",
        project=project,
        count=changed,
        warnings=reader.warnings[:_MOST_WARNINGS],
    )


@dataclass
class _Reader:
    job: JobContext
    registration: JobRecord
    signature: Signature
    studio: LabelStudio
    warnings: list[str] = field(default_factory=list)
    #: Nothing read from Label Studio is older than this.
    began: datetime = field(default_factory=now)

    def reviews(self, tasks: list[Task]) -> int:
        return sum(self._reconcile(task) for task in tasks if "training_id" in task.data)

    def _reconcile(self, task: Task) -> int:
        """Record the task's new annotations, and undo the reviews of those edited or deleted."""
        backend, prefix = self.job.backend, f"label-studio/{task.id}/"
        drafts = []
        for annotation, label in self._labels(task):
            try:
                decision = reviews.Decision(training_id=str(task.data["training_id"]), label=label)
                author = self.studio.author(annotation)
                drafts += reviews.draft(backend, self.registration, [decision], author)
                drafts[-1].origin = f"{prefix}{annotation.id}/{annotation.updated_at.timestamp()}"
            except InputError as error:
                self.warnings.append(f"Task {task.id}: {error}")
        try:
            return self._record(prefix, drafts)
        except InputError as error:
            self.warnings.append(f"Task {task.id}: {error}")
            return 0

    def _record(self, prefix: str, drafts: list[ReviewRecord]) -> int:
        """Make `drafts` the reviews that stand, of those whose origin starts with `prefix`."""
        backend, model = self.job.backend, self.job.model
        table = decided.table_of(backend, model.id)
        own = select(ReviewRecord).filter_by(model_key=model.key, model_id=model.id)
        with backend.database.writing() as session:
            known = session.scalars(own.where(ReviewRecord.origin.startswith(prefix))).all()
            if any(review.created_at > self.began for review in known):
                raise Unavailable("A task changed while it was being read.")
            current = {review.origin for review in drafts}
            stale = [r for r in known if r.origin not in current and r.undone_at is None]
            new = [r for r in drafts if r.origin not in {review.origin for review in known}]
            if rows := [review.row for review in (*stale, *new)]:
                with decided.changing(session, model, table, rows, None):
                    for review in stale:
                        decided.withdraw(session, model, review, "label-studio")
                    reviews.append(session, model, new)
        return max(len(new), len(stale))

    def bugs(self, tasks: list[Task]) -> int:
        """A task's latest annotation is its label. One already stored is kept up to date."""
        found = [self._bug(task, labels[-1][1]) for task in tasks if (labels := self._labels(task))]
        if not found:
            return 0
        backend, model = self.job.backend, self.job.model
        stored = select(BugRecord.id).filter_by(name=model.name)
        with backend.database.reading() as session:
            known = set(session.scalars(stored.where(BugRecord.id.in_([b.id for b in found]))))
        kept = []
        for bug, finding in zip(
            found, stored_bugs.examine([open_index(self.job).header], found), strict=True
        ):
            if finding.status == "unusable":
                self.warnings.append(f"{bug.id}: {finding.problem}")
            elif finding.status == "open" or bug.id in known:
                kept.append(bug)
        return reports.store(backend, model, kept, "label-studio").added

    def _bug(self, task: Task, label: Any) -> reports.Bug:
        """Label Studio keeps the numbers of an imported table as text."""
        readers = {f.name: _READERS[f.type] for f in self.signature.features if f.type in _READERS}
        features = dict(task.data)
        for name, given in match_columns(readers, task.data).items():
            features[given] = readers[name](features[given])
        return parse(
            reports.Bug, {"id": f"label-studio-{task.id}", "features": features, "label": label}
        )

    def _labels(self, task: Task) -> list[tuple[Annotation, Any]]:
        """Oldest first. Of an annotation's answers, exactly one must be a label of this model."""
        found = []
        for annotation in sorted(task.annotations, key=lambda a: (a.updated_at, a.id)):
            labels = []
            for answer in annotation.answers:
                with suppress(InputError):
                    given = answer if self.signature.classes else as_number(answer)
                    labels.append(self.signature.spelt(given, "label"))
            if len(labels) == 1:
                found.append((annotation, labels[0]))
            elif annotation.answers:
                self.warnings.append(
                    f"Task {task.id}: the annotation {annotation.id} holds {len(labels)} labels "
                    "of this model, where one is needed."
                )
        return found
