"""What fixes and diagnoses share when they are asked about an earlier version."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field

from modelblame.contract.versions import PREVIOUS, require_same_task
from modelblame.errors import InputError
from modelblame_service.domain.bugs.choice import BugChoice, ChosenBugs, choose
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord

SINCE = "Blaming what changed since a version"
Since = Annotated[
    str | None,
    Field(
        min_length=1,
        max_length=500,
        description=f"An earlier version's id or MLflow URI, or `{PREVIOUS}`. Only what differs "
        "from it is blamed. With no bugs named, the bugs are the stored bugs and holdout rows that "
        "it got right and this version gets wrong.",
    ),
]


def _earlier_version(backend: Backend, registration: JobRecord, since: str | None) -> str | None:
    """The full id of the version that `since` names. Refuses now what a worker would later."""
    if since is None:
        return None
    models.refuse_language(registration.model, SINCE, "since")
    if since == PREVIOUS:
        with backend.database.reading() as session:
            if (previous := models.previous(session, registration.model)) is None:
                raise InputError(f"{registration.model.id} has no earlier version.", "since", since)
            since = previous.id
    with blaming(since):
        earlier = resolve(backend, since)
        require_comparable(earlier, registration)
    return earlier.model.id


@contextmanager
def blaming(since: str) -> Iterator[None]:
    """An error about the earlier version names `since`, and not `model_id`, as its field."""
    try:
        yield
    except InputError as error:
        error.field, error.value = "since", since
        raise


def require_comparable(earlier: JobRecord, later: JobRecord) -> None:
    """Both are registrations. What is not known of one yet is not held against it."""
    if earlier.model.id == later.model.id:
        raise InputError(f"since is {later.model.id} itself. Name another version.", "since")
    old, new = models.result_of(earlier), models.result_of(later)
    models.refuse_language(earlier.model, SINCE, "since")
    if old is not None and new is not None:
        require_same_task(old.classes, new.classes)
    if earlier.model.fields.get("runtime") != later.model.fields.get("runtime"):
        raise InputError(
            f"{earlier.model.id} has another runtime than {later.model.id}, and one worker must "
            "run both. Register it again in the same runtime.",
            "since",
        )


def choose_since(
    backend: Backend,
    registration: JobRecord,
    choice: BugChoice,
    since: str | None,
    needs_bugs: bool,
) -> ChosenBugs:
    """Check the choice and `since`, then choose the bugs as `choose` does.

    Only a worker can tell which bugs are new, so those are left to the job. Without
    `needs_bugs`, only those that the choice names are taken.
    This may read every stored bug, so it holds no lock.
    """
    warnings = choice.check(models.result_of(registration), most := backend.settings.max_bugs)
    since = _earlier_version(backend, registration, since)
    if (since is not None or not needs_bugs) and not choice.names_bugs:
        return ChosenBugs(bugs=[], since=since)
    with backend.database.reading() as session:
        chosen = choose(session, registration.model, choice, most)
    return chosen.with_warnings(warnings).model_copy(update={"since": since})
