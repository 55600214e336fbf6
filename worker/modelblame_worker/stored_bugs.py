"""Run a version on bugs that were stored without it. One that it cannot take harms no other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

from sqlalchemy import select

from modelblame.arrays import blocks
from modelblame.contract.options import Labels
from modelblame.contract.resources import BugStatus
from modelblame.contract.signature import Signature
from modelblame.data.tables.binding import bind_bugs
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.outputs import bind_by_output
from modelblame.errors import InputError, listing
from modelblame.index.parts import Header
from modelblame_service.domain.bugs import access, verdicts
from modelblame_service.domain.bugs.choice import ChosenBugs, NoOpenBugs
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.domain.bugs.storing import Content
from modelblame_service.store.tables import BugRecord
from modelblame_worker.context import JobContext

_BATCH = 1000


@dataclass(frozen=True)
class Finding:
    status: BugStatus
    prediction: Labels | None = None
    problem: str | None = None


Examine: TypeAlias = Callable[[Sequence[Any]], list[Finding]]


def bind(header: Header, bugs: Sequence[Bug | BugRecord]) -> Dataset:
    rows, labels = [bug.features for bug in bugs], [bug.label for bug in bugs]
    ids = [bug.id or str(n) for n, bug in enumerate(bugs)]
    return bind_bugs(header.signature, header.schema, rows, labels, ids)[0]


def bind_outputs(
    headers: Sequence[Header],
    bugs: Sequence[Bug | BugRecord],
    ids: Sequence[str] | None = None,
    training: Dataset | None = None,
) -> tuple[dict[str, Dataset], list[str]]:
    """For each of several outputs, the bugs that name it, and warnings. Default ids: positions."""
    first, each = headers[0], [header.signature for header in headers]
    rows, labels = [bug.features for bug in bugs], [bug.label for bug in bugs]
    whole = Signature(first.signature.features, None, outputs=each)
    return bind_by_output(whole, first.schema, rows, labels, ids, training)


def examine(headers: Sequence[Header], bugs: Sequence[Bug | BugRecord]) -> list[Finding]:
    """`headers` has one for each output. A bug is open if any output that it names is wrong.

    For a ranker, each row gets the status of its query, so pass all of that query's rows.
    """
    findings = _examine(headers, bugs)
    if headers[0].model.task.ranks:  # A row that the model cannot take may have split its query.
        usable = [place for place, own in enumerate(findings) if own.status != "unusable"]
        if len(usable) < len(bugs):
            for place, own in zip(
                usable, _examine(headers, [bugs[n] for n in usable]), strict=True
            ):
                findings[place] = own
    return findings


def _examine(headers: Sequence[Header], bugs: Sequence[Bug | BugRecord]) -> list[Finding]:
    if len(headers) > 1:
        return one_by_one_if_refused(partial(_of_outputs, headers), bugs)
    return one_by_one_if_refused(lambda own: _findings(headers[0], bind(headers[0], own)), bugs)


def one_by_one_if_refused(findings: Examine, bugs: Sequence[Any]) -> list[Finding]:
    """A batch that the model refuses is halved, until the unusable bugs stand alone."""
    if not bugs:
        return []
    try:
        return findings(bugs)
    except InputError as error:
        if len(bugs) == 1:
            return [Finding("unusable", problem=str(error).replace("bugs[0].", ""))]
        halves = bugs[: len(bugs) // 2], bugs[len(bugs) // 2 :]
        return [own for half in halves for own in one_by_one_if_refused(findings, half)]


def _of_outputs(headers: Sequence[Header], bugs: Sequence[Bug | BugRecord]) -> list[Finding]:
    by_name = {header.signature.output: header for header in headers}
    predictions, wrong = [dict[str, Any]() for _ in bugs], set[int]()
    for name, rows in bind_outputs(headers, bugs)[0].items():
        for place, own in zip(map(int, rows.ids_of()), _findings(by_name[name], rows), strict=True):
            predictions[place][name] = own.prediction
            if own.status == "open":
                wrong.add(place)
    return [Finding("open" if n in wrong else "fixed", own) for n, own in enumerate(predictions)]


def _findings(header: Header, bound: Dataset) -> list[Finding]:
    decided = header.model.predict(bound.inputs()).decided
    wrong = header.model.task.within(bound.queries).wrong(decided, bound.targets)
    return [
        Finding("open" if is_wrong else "fixed", header.signature.label(prediction))
        for is_wrong, prediction in zip(wrong, decided, strict=True)
    ]


def check(job: JobContext, headers: Sequence[Header]) -> int:
    """Give a verdict on every bug that lacks one. Returns how many there were."""
    return check_with(job, partial(examine, headers), _BATCH)


def check_with(job: JobContext, findings: Examine, at_a_time: int) -> int:
    total = 0
    while True:
        with job.backend.database.reading() as session:
            keys = verdicts.unchecked(session, job.model)
        if not keys:
            return total
        total += sum(_check(job, findings, keys[batch]) for batch in blocks(len(keys), at_a_time))


def _check(job: JobContext, findings: Examine, keys: Sequence[int]) -> int:
    with job.backend.database.reading() as session:
        unchecked = session.scalars(select(BugRecord).where(BugRecord.key.in_(keys))).all()
        bugs = access.whole_queries(session, job.model, unchecked)
    query = select(BugRecord).where(BugRecord.key.in_([bug.key for bug in bugs]))
    found = {bug.key: (bug, f) for bug, f in zip(bugs, findings(bugs), strict=True)}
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
    return Content.of(one) == Content.of(other)


def still_open(
    headers: Sequence[Header], chosen: ChosenBugs, model_id: str
) -> tuple[list[Bug], list[str], list[str]]:
    """A job's bugs, their ids, and warnings. Raises `NoOpenBugs` if none is left.

    A bug counts as open until it has been checked, and the job may come first.
    """
    bugs, ids, warnings = chosen.bugs, chosen.bug_ids, list(chosen.warnings)
    if chosen.only_wrong:
        statuses = [finding.status for finding in examine(headers, bugs)]
        if unusable := [n for n, status in zip(ids, statuses, strict=True) if status == "unusable"]:
            warnings.append(f"This version cannot take the bugs {listing(unusable)}.")
        is_open = [status == "open" for status in statuses]
        bugs, ids = list(compress(bugs, is_open)), list(compress(ids, is_open))
    if not bugs:
        raise NoOpenBugs(model_id, chosen.alert_where)
    return bugs, ids, warnings


def bind_chosen(
    header: Header, chosen: ChosenBugs, model_id: str, training: Dataset | None = None
) -> tuple[Dataset, list[str]]:
    """Those of a job's bugs that are `still_open`, and warnings."""
    bugs, ids, warnings = still_open([header], chosen, model_id)
    rows, labels = [bug.features for bug in bugs], [bug.label for bug in bugs]
    bound, remarks = bind_bugs(
        header.signature, header.schema, rows, labels, ids, training=training
    )
    return bound, [*remarks, *warnings]
