"""Write reported bugs beside the stored ones: which are new, and which may be replaced."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.arrays import blocks
from modelblame.contract.options import Labels
from modelblame_service.domain.bugs import verdicts
from modelblame_service.store.search import searchable_text
from modelblame_service.store.tables import BugRecord, BugReportRecord

_BATCH = 500
#: Of an id that gets a suffix, so that the whole stays within the 200 characters of any id.
_LONGEST_STEM = 180


class Content(NamedTuple):
    features: dict[str, Any]
    label: Labels | None
    output: str | None = None
    span: str | None = None

    @classmethod
    def of(cls, bug: Any) -> "Content":
        """Of a reported bug or a stored one."""
        return cls(bug.features, bug.label, bug.output, bug.span)

    def searchable(self, bug_id: str) -> str:
        return searchable_text(bug_id, self.label, self.features, self.span, self.output)


#: Given a model's name, bugs by id and who reports them, it stores them and counts the new ones.
Merge: TypeAlias = Callable[[Session, str, Mapping[str, Content], str], int]


def merge(session: Session, name: str, bugs: Mapping[str, Content], reporter: str) -> int:
    """A report replaces the bug of its id, whoever sent that."""
    added = 0
    for ids in _batches(bugs):
        stored = _stored(session, name, ids)
        _replace(session, [(kept, bugs[bug_id]) for bug_id, kept in stored.items()], reporter)
        new = [_record(name, one, bugs[one], reporter) for one in ids if one not in stored]
        _add(session, name, new)
        added += len(new)
    return added


def merge_own(session: Session, name: str, bugs: Mapping[str, Content], reporter: str) -> int:
    """A report replaces only a bug that is this reporter's alone, and is new if they never sent it.

    So neither the count nor any error tells them what others have sent. Where another's bug has
    the id, an equal report joins it, and a different one is stored under a longer id.
    """
    batches = ({one: bugs[one] for one in ids} for ids in _batches(bugs))
    return sum(_merge_own(session, name, batch, reporter) for batch in batches)


def _merge_own(session: Session, name: str, bugs: Mapping[str, Content], reporter: str) -> int:
    sent, stored = _sent(session, name, [*bugs], reporter), _stored(session, name, [*bugs])
    others = select(BugReportRecord.bug_key).where(
        BugReportRecord.bug_key.in_([bug.key for _, bug in sent.values()]),
        BugReportRecord.reporter != reporter,
    )
    shared, altered, new = set(session.scalars(others)), [], []
    outcome: dict[str, BugRecord] = {}
    for sent_id, content in bugs.items():
        bug = sent[sent_id][1] if sent_id in sent else stored.get(sent_id)
        if bug is None or content != Content.of(bug):
            if bug and sent_id in sent and bug.reporter == reporter and bug.key not in shared:
                altered.append((bug, content))
            else:
                longer = f"{sent_id[:_LONGEST_STEM]}~{secrets.token_hex(8)}"
                bug = _record(name, longer if sent_id in stored else sent_id, content, reporter)
                new.append(bug)
        outcome[sent_id] = bug
    _replace(session, altered, reporter)
    _add(session, name, new)
    for sent_id, bug in outcome.items():
        if sent_id in sent:
            sent[sent_id][0].bug_key = bug.key
        else:
            session.add(
                BugReportRecord(name=name, reporter=reporter, sent_id=sent_id, bug_key=bug.key)
            )
    return len(bugs) - len(sent)


def _batches(bugs: Mapping[str, Content]) -> Iterator[list[str]]:
    ids = list(bugs)
    return (ids[batch] for batch in blocks(len(ids), _BATCH))


def _stored(session: Session, name: str, ids: Sequence[str]) -> dict[str, BugRecord]:
    query = select(BugRecord).where(BugRecord.name == name, BugRecord.id.in_(ids))
    return {bug.id: bug for bug in session.scalars(query)}


def _sent(
    session: Session, name: str, ids: Sequence[str], reporter: str
) -> dict[str, tuple[BugReportRecord, BugRecord]]:
    """By the id that it was sent under, each earlier report of this reporter's and its bug."""
    query = select(BugReportRecord, BugRecord).join_from(BugReportRecord, BugRecord)
    query = query.where(
        BugReportRecord.name == name,
        BugReportRecord.reporter == reporter,
        BugReportRecord.sent_id.in_(ids),
    )
    return {report.sent_id: (report, bug) for report, bug in session.execute(query)}


def _record(name: str, bug_id: str, content: Content, reporter: str) -> BugRecord:
    text = content.searchable(bug_id)
    return BugRecord(name=name, id=bug_id, reporter=reporter, text=text, **content._asdict())


def _add(session: Session, name: str, bugs: Sequence[BugRecord]) -> None:
    session.add_all(bugs)
    verdicts.add_to_total(session, name, len(bugs))
    session.flush()


def _replace(session: Session, pairs: Sequence[tuple[BugRecord, Content]], reporter: str) -> None:
    """Every version must check a bug again once it has changed."""
    keys = []
    for bug, content in pairs:
        if content != Content.of(bug):
            bug.features, bug.label, bug.output, bug.span = content
            bug.reporter, bug.text = reporter, content.searchable(bug.id)
            keys.append(bug.key)
    verdicts.forget(session, keys)
