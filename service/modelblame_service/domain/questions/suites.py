"""Change a name's saved suite by one check, and leave the rest of it as it was saved."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.options import parse
from modelblame.errors import show
from modelblame_service.domain.questions.evaluations import Suite
from modelblame_service.domain.versions import models
from modelblame_service.jobs import access
from modelblame_service.problems import NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import SuiteRecord


def save_check(backend: Backend, evaluation_id: str, place: int) -> None:
    """Save a check that an evaluation has run. It replaces a saved check of the same name.

    Only a check that has run is taken, since one that cannot would fail every later evaluation.
    """
    with backend.database.writing() as session:
        job = access.require(session, evaluation_id, "evaluation")
        access.require_result(job.result)
        if place >= len(checks := job.request.get("checks", [])):
            raise NotFound("The evaluation has no such check.")
        suite = _suite_of(session, job.model.name)
        saved = _by_name(suite) | {checks[place]["name"]: checks[place]}
        suite.content = suite.content | {"checks": list(saved.values())}
        parse(Suite, suite.content)
        session.add(suite)


def remove_check(backend: Backend, model_id: str, name: str, person: str) -> None:
    """A suite that has nothing left is deleted, so that new versions are not evaluated for it."""
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        suite = _suite_of(session, model.name)
        if (saved := _by_name(suite)).pop(name, None) is None:
            raise NotFound(f"No saved check is called {show(name)}. It may have been removed.")
        suite.content = suite.content | {"checks": list(saved.values())}
        if suite.content == {"checks": []}:
            session.delete(suite)
        events.add(session, model, person, "deleted", "check", name)


def _suite_of(session: Session, name: str) -> SuiteRecord:
    found = session.scalar(select(SuiteRecord).filter_by(name=name))
    return found or SuiteRecord(name=name, content={})


def _by_name(suite: SuiteRecord) -> dict[str, dict[str, Any]]:
    return {check["name"]: check for check in suite.content.get("checks", [])}
