"""Send a fix's rows to its model's Label Studio project."""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd
from sqlalchemy import delete, select

from modelblame.arrays import blocks
from modelblame.contract.options import Label
from modelblame.contract.resources import TransferResult
from modelblame.contract.results import RankedRow
from modelblame.data.cells.images import Image, images_in
from modelblame.data.cells.images.columns import BATCH_ROWS
from modelblame.data.cells.images.previews import data_uri
from modelblame.data.tables.excerpts import in_brief, is_image
from modelblame.reporting.wording import count
from modelblame_service.domain.questions import fixes
from modelblame_service.domain.versions import transfers
from modelblame_service.domain.versions.models import require_one_output
from modelblame_service.jobs.access import require_result
from modelblame_service.store.tables import ProjectRecord
from modelblame_worker.artifacts.indexes import open_index, open_model
from modelblame_worker.context import JobContext
from modelblame_worker.integrations.label_studio_api import LabelStudio, Project

_BATCH, _BATCH_WITH_IMAGES = 200, 20
#: One clear pixel, since Label Studio wants an image of every task.
_NO_IMAGE = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
_LONGEST_TITLE = 50


def run(job: JobContext) -> TransferResult:
    fix = fixes.describe(transfers.finished_fix(job.backend, job.request["fix_id"]))
    require_one_output(job.model, "Label Studio")
    ranking, index = require_result(fix.result).reviewable, open_index(job)
    studio, training = LabelStudio(job.backend.settings), index.training
    images = [cells.array for _, cells in training.table.items() if _holds_images(cells)]
    project = _project(job, studio, configuration(index.signature.classes, len(images)))
    warnings = studio.ensure_webhook(project)

    sent = {task.data.get("training_id") for page in studio.tasks(project) for task in page}
    reviewed = set(open_model(job, index).edits.settled)
    rows = training.find([row.training_id for row in ranking], "fix_id")
    tasks = [
        (ranked, row, contents)
        for ranked, row, contents in zip(
            ranking, rows, training.contents(np.array(rows, int)), strict=True
        )
        if ranked.training_id not in sent and row not in reviewed
    ]
    suggest, numeric = job.request["show_suggestion"], index.signature.classes is None
    for block in blocks(len(tasks), _BATCH_WITH_IMAGES if images else _BATCH):
        job.progress(block.start / len(tasks), "sending tasks")
        batch = [
            _task(ranked, _shown(contents, [own[row] for own in images]), suggest, numeric)
            for ranked, row, contents in tasks[block]
        ]
        studio.ask(dict, "POST", f"projects/{project}/import", json=batch)
    skipped = len(ranking) - len(tasks)
    return TransferResult(
        summary=f"Sent {count(len(tasks), 'task')} to the project {project}"
        + (f"; {count(skipped, 'row')} had been sent or reviewed." if skipped else "."),
        url=f"{studio.url}/projects/{project}",
        project=project,
        count=len(tasks),
        warnings=warnings,
    )


def configuration(classes: list[Label] | None, images: int = 0) -> str:
    view = Element("View")
    SubElement(view, "Header", value="What is the right label for this row?")
    for name in map("image{}".format, range(images)):
        SubElement(view, "Image", name=name, value=f"${name}", width="320px", maxWidth="320px")
    SubElement(view, "Table", name="row", value="$row")
    SubElement(view, "Text", name="current", value="$current")
    answer = {"name": "label", "toName": "current", "required": "true"}
    if classes is None:
        SubElement(view, "Number", answer, step="any")
    else:
        choices = SubElement(view, "Choices", answer, choice="single-radio")
        for label in map(str, classes):
            # Label Studio reads $name as a variable. It shows the value and stores the alias.
            shown = label.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
            SubElement(choices, "Choice", {"alias": label} if shown != label else {}, value=shown)
    return tostring(view, "unicode")


def _holds_images(cells: pd.Series) -> bool:
    """Data URIs stay text in a table, and are shown as images all the same."""
    return images_in(cells) is not None or any(map(is_image, cells.head(BATCH_ROWS)))


def _shown(contents: dict[str, Any], images: list[Any]) -> dict[str, Any]:
    """A task carries its images, so Label Studio needs no way into the service."""
    shown: dict[str, Any] = {"row": {name: in_brief(v) or v for name, v in contents.items()}}
    for number, image in enumerate(images):
        shown[f"image{number}"] = _NO_IMAGE
        with suppress(ValueError):
            shown[f"image{number}"] = data_uri(Image.of(image).read())
    return shown


def _task(row: RankedRow, shown: dict[str, Any], suggest: bool, numeric: bool) -> dict[str, Any]:
    data = {"training_id": row.training_id, **shown, "current": f"Labelled {row.label}"}
    if not suggest:
        return {"data": data}
    kind, value = (
        ("number", row.suggested_label) if numeric else ("choices", [str(row.suggested_label)])
    )
    result = {"from_name": "label", "to_name": "current", "type": kind, "value": {kind: value}}
    return {"data": data, "predictions": [{"model_version": "modelblame", "result": [result]}]}


def _project(job: JobContext, studio: LabelStudio, view: str) -> int:
    """The version's own project. Its description finds it again if a crash lost the link."""
    own = {"purpose": "reviews", "name": job.model.name, "model_id": job.model.id}
    with job.backend.database.reading() as session:
        linked = session.scalar(select(ProjectRecord.project).filter_by(**own))
    if linked is not None and studio.find(Project, f"projects/{linked}/") is not None:
        return linked
    title = f"modelblame {job.model.id}"[-_LONGEST_TITLE:]
    description = f"Training rows of {job.model.id} that are worth a look ({job.model.folder})."
    project = next((p for p in studio.projects(title) if p.description == description), None)
    if project is None:
        body = {"title": title, "description": description, "label_config": view}
        project = studio.ask(
            Project, "POST", "projects/", json=body | {"model_version": "modelblame"}
        )
    with job.backend.database.writing() as session:
        session.execute(delete(ProjectRecord).filter_by(**own))
        session.execute(delete(ProjectRecord).filter_by(project=project.id))
        session.add(ProjectRecord(project=project.id, **own))
    return project.id
