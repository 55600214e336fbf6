"""Run a version on bugs that were stored without it. One that it cannot take harms no other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from sqlalchemy import select

from modelblame.arrays import blocks
from modelblame.contract.options import Label
from modelblame.contract.resources import BugStatus
from modelblame.data.tables.binding import bind_bugs
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, listing
from modelblame.index.parts import Header
from modelblame_service.domain.bugs import access, verdicts
from modelblame_service.domain.bugs.choice import ChosenBugs, NoOpenBugs
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.store.tables import BugRecord
from modelblame_worker.context import JobContext

_BATCH = 1000


@dataclass(frozen=True)
class Finding:
    status: BugStatus
    prediction: Label | None = None
    problem: str | None = None


def bind(header: Header, bugs: Sequence[Bug | BugRecord]) -> Dataset:
    rows, labels = [bug.features for bug in bugs], [bug.label for bug in bugs]
    ids = [bug.id or str(n) for n, bug in enumerate(bugs)]
    return bind_bugs(header.signature, header.schema, rows, labels, ids)[0]


def examine(header: Header, bugs: Sequence[Bug | BugRecord]) -> list[Finding]:
    """For a ranker, each row gets the status of its query, so pass all of that query's rows."""
    findings = _examine(header, bugs)
    if header.model.task.ranks:  # A row that the model cannot take may have split its query.
        usable = [place for place, own in enumerate(findings) if own.status != "unusable"]
        if len(usable) < len(bugs):
            for place, own in zip(usable, _examine(header, [bugs[n] for n in usable]), strict=True):
                findings[place] = own
    return findings


def _examine(header: Header, bugs: Sequence[Bug | BugRecord]) -> list[Finding]:
    if not bugs:
        return []
    try:
        bound = bind(header, bugs)
        decided = header.model.predict(bound.inputs()).decided
    except InputError as error:
        if len(bugs) == 1:
            return [Finding("unusable", problem=str(error).replace("bugs[0].", ""))]
        return _examine(header, bugs[: len(bugs) // 2]) + _examine(header, bugs[len(bugs) // 2 :])
    wrong = header.model.task.within(bound.queries).wrong(decided, bound.targets)
    return [
        Finding("open" if is_wrong else "fixed", header.signature.label(prediction))
        for is_wrong, prediction in zip(wrong, decided, strict=True)
    ]


def check(job: JobContext, header: Header) -> int:
    """Give a verdict on every bug that lacks one. Returns how many there were."""
    total = 0
    while True:
        with job.backend.database.reading() as session:
            keys = verdicts.unchecked(session, job.model)
        if not keys:
            return total
        total += sum(_check(job, header, keys[batch]) for batch in blocks(len(keys), _BATCH))


def _check(job: JobContext, header: Header, keys: Sequence[int]) -> int:
    with job.backend.database.reading() as session:
        unchecked = session.scalars(select(BugRecord).where(BugRecord.key.in_(keys))).all()
        bugs = access.whole_queries(session, job.model, unchecked)
    query = select(BugRecord).where(BugRecord.key.in_([bug.key for bug in bugs]))
    found = {bug.key: (bug, f) for bug, f in zip(bugs, examine(header, bugs), strict=True)}
    with job.backend.database.writing() as session:
        # A bug may have been deleted or reported anew meanwhile, and its key given to another.
        keys = [
            bug.key
            for bug in session.scalars(query)
            if bug.name == job.model.name and bug.key in found and _same(bug, found[bug.key][0])
        ]
        with verdicts.changing(session, keys, job.model):
            for key, verdict in verdicts.of(session, job.model, keys).items():
                finding = found[key][1]
                verdict.finding, verdict.prediction = finding.status, finding.prediction
                verdict.problem = finding.problem
                session.add(verdict)
    return len(keys)


def _same(one: BugRecord, other: BugRecord) -> bool:
    return (one.features, one.label) == (other.features, other.label)


def bind_chosen(
    header: Header, chosen: ChosenBugs, model_id: str, training: Dataset | None = None
) -> tuple[Dataset, list[str]]:
    """A job's bugs, and warnings. Raises `NoOpenBugs` if none is left.

    A bug counts as open until it has been checked, and the job may come first.
    """
    bugs, ids, warnings = chosen.bugs, chosen.bug_ids, list(chosen.warnings)
    if chosen.only_wrong:
        statuses = [finding.status for finding in examine(header, bugs)]
        if unusable := [n for n, status in zip(ids, statuses, strict=True) if status == "unusable"]:
            warnings.append(f"This version cannot take the bugs {listing(unusable)}.")
        still_open = [status == "open" for status in statuses]
        bugs, ids = list(compress(bugs, still_open)), list(compress(ids, still_open))
    if not bugs:
        raise NoOpenBugs(model_id, chosen.alert_where)
    rows, labels = [bug.features for bug in bugs], [bug.label for bug in bugs]
    bound, remarks = bind_bugs(
        header.signature, header.schema, rows, labels, ids, training=training
    )
    return bound, [*remarks, *warnings]
