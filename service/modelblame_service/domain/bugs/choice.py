"""The ways in which a fix or a diagnosis names its bugs."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from modelblame.contract.conditions import Where
from modelblame.contract.options import Options
from modelblame.contract.resources import ModelResult
from modelblame.contract.signature import require_unique
from modelblame.errors import InputError
from modelblame.reporting.wording import describe_where
from modelblame_service.domain.bugs import reports, verdicts
from modelblame_service.domain.bugs.access import named, open_bugs, whole_queries
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.domain.bugs.storing import Content
from modelblame_service.problems import within_limit
from modelblame_service.store.tables import ModelRecord


class BugChoice(Options):
    bugs: list[Bug] | None = Field(
        None, min_length=1, description="Left out: the model's open stored bugs."
    )
    bug_ids: list[str] | None = Field(
        None, min_length=1, description="Take these stored bugs, open or not."
    )
    where: Where = Field({}, description="Take only the open bugs whose features meet these.")

    @model_validator(mode="after")
    def _one_choice_of_bugs(self) -> Self:
        if sum(map(bool, (self.bugs, self.bug_ids, self.where))) > 1:
            raise ValueError("Send at most one of bugs, bug_ids and where")
        return self

    @property
    def names_bugs(self) -> bool:
        return bool(self.bugs or self.bug_ids or self.where)

    def check(self, model: ModelResult | None, most: int) -> list[str]:
        """Refuse now what the worker would refuse later. Returns warnings."""
        within_limit(len(self.bugs or self.bug_ids or ()), most, "bugs", "bugs", "MAX_BUGS")
        return reports.check(self.bugs or [], model)


class ChosenBugs(Options):
    """As a job holds them. Stored bugs are copied in, so later reports do not change it."""

    bugs: list[Bug]
    #: True when they were taken for being open, which some may turn out not to be.
    only_wrong: bool = False
    #: Set when unchecked bugs may have crowded out open ones. The job checks, then chooses again.
    choose_again: Where | None = None
    #: Set for an alert's job, which chooses its own bugs: the open ones that these labels match.
    alert_labels: dict[str, str] | None = None
    #: What the job has made of those labels.
    alert_where: Where = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    #: An earlier version's full id. With no `bugs`, the job looks for the new ones.
    since: str | None = None
    #: By id, the features of the new bugs that it found.
    found: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @property
    def bug_ids(self) -> list[str]:
        return [str(place) if bug.id is None else bug.id for place, bug in enumerate(self.bugs)]

    @property
    def inputs(self) -> dict[str, dict[str, Any]]:
        """By bug id, the features that the job was asked about."""
        given = zip(self.bug_ids, self.bugs, strict=True)
        return self.found | {name: bug.features for name, bug in given}

    def with_warnings(self, first: Sequence[str]) -> Self:
        """A copy that has these warnings before its own, each of them once."""
        return self.model_copy(update={"warnings": [*dict.fromkeys([*first, *self.warnings])]})


class NoOpenBugs(InputError):
    def __init__(self, model_id: str, where: Where | None = None) -> None:
        narrowed = f" with {describe_where(where)}" if where else ""
        super().__init__(
            f"{model_id} has no open bugs{narrowed}. Report some, or send them as bugs.", "bugs"
        )


def choose(session: Session, model: ModelRecord, choice: BugChoice, most: int) -> ChosenBugs:
    """Raises `NoOpenBugs` rather than choose none."""
    if choice.bugs:
        chosen = ChosenBugs(bugs=choice.bugs, warnings=reports.ignored(choice.bugs))
        require_unique(chosen.bug_ids)
        return chosen
    if choice.bug_ids:
        stored = named(session, model, choice.bug_ids)
    elif not (stored := open_bugs(session, model, choice.where, most + 1)):
        raise NoOpenBugs(model.id, choice.where)
    cut = len(stored) > most
    warning = f"Only the newest {most:,} open bugs were taken (MODELBLAME_MAX_BUGS)."
    crowded = cut and verdicts.counts(session, model)["unchecked"]
    return ChosenBugs(
        bugs=[
            Bug(id=bug.id, **Content.of(bug)._asdict())
            for bug in whole_queries(session, model, stored[-most:])
        ],
        only_wrong=not choice.bug_ids,
        choose_again=choice.where if crowded else None,
        warnings=[warning] if cut else [],
    )
