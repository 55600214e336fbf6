"""Routes by which a team shares its work on a model."""

from modelblame.contract.team import Event, NextRows, Todo
from modelblame_service.domain.team import history, reservations, todo
from modelblame_service.store.pages import Page
from modelblame_service.web.api.jobs import JobPath
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes, page_model
from modelblame_service.web.context import backend, caller

routes = Routes("team")


class TodoPath(ModelPath):
    job_id: str


@routes.on("GET", "/models/<id>/todo", "reviewer", {200: page_model(Todo)})
def list_todo(path: ModelPath) -> Page[Todo]:
    """List what waits for a person on one version, the most pressing first"""
    return Page(todo.of(backend(), path.id), None)


@routes.on("POST", "/models/<id>/todo/<job_id>/done", "reviewer", {204: None})
def mark_done(path: TodoPath) -> None:
    """Take a diagnosis, an evaluation or a fix off that list, for everyone"""
    todo.mark_done(backend(), path.id, path.job_id, caller().name)


@routes.on("POST", "/fixes/<id>/next-rows", "reviewer", {200: NextRows})
def reserve_next_rows(path: JobPath, body: reservations.NextRowsRequest) -> NextRows:
    """Get a fix's next undecided rows, which no other reviewer is given for five minutes

    They replace the rows that you had of this version. Anyone may still decide any row.
    """
    seat = reservations.Seat(caller().name)
    return NextRows(rows=reservations.next_rows(backend(), path.id, body, seat))


@routes.on("GET", "/models/<id>/history", "reviewer", {200: page_model(Event)})
def list_history(path: ModelPath, query: history.HistoryQuery) -> Page[Event]:
    """List who decided, undid or deleted what, on every version of the name, newest first"""
    return history.page(backend(), path.id, query)
