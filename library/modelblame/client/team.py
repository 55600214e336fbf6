"""Calls by which a team shares its work on a model."""

from modelblame.client.models import ModelCalls
from modelblame.client.transport import path_of
from modelblame.contract.results import RankedRow
from modelblame.contract.team import Deed, Event, NextRows, Todo


class TeamCalls(ModelCalls):
    def todo(self, model_id: str) -> list[Todo]:
        """What waits for a person on one version, such as new causes and rows to review."""
        return list(self._transport.items(Todo, self._model_path(model_id, "todo")))

    def mark_done(self, model_id: str, job_id: str) -> None:
        """Take a diagnosis, an evaluation or a fix off the version's `todo`, for everyone."""
        self._transport.send("POST", self._model_path(model_id, "todo", job_id, "done"))

    def next_rows(self, fix_id: str, count: int = 3, *, start: int = 0) -> list[RankedRow]:
        """A fix's next undecided rows, which no other reviewer is given for five minutes.

        They replace the rows that this token had of the version, so a `count` of 0 gives those
        back. `start` passes over that many rows at the top of the ranking.
        """
        path, body = path_of("fixes", fix_id, "next-rows"), {"count": count, "start": start}
        return self._transport.resource(NextRows, "POST", path, json=body).rows

    def history(
        self, model_id: str, *, person: str | None = None, action: Deed | None = None
    ) -> list[Event]:
        """Who decided, undid or deleted what, on every version of the name. Newest first."""
        path = self._model_path(model_id, "history")
        return list(self._transport.items(Event, path, person=person, action=action))
