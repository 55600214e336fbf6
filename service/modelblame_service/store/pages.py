"""Cursor pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, literal, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from modelblame_service.store.tables import Record

R = TypeVar("R", bound=Record)
T = TypeVar("T")
U = TypeVar("U")


#: The cursor of a list's first page. No row has this key.
START = "0"


class PageQuery(BaseModel):
    limit: int = Field(100, ge=1, le=1000, description="The most items on a page.")
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,9}$", description="Another page's `next` or `previous`."
    )


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    #: The cursors of the pages after and before this one. None at that end of the list.
    next: str | None
    previous: str | None = None
    #: How many items the whole list has, if they were counted.
    total: int | None = None

    def map(self, describe: Callable[[T], U]) -> "Page[U]":
        return self.with_items([describe(item) for item in self.items])

    def with_items(self, items: list[U]) -> "Page[U]":
        return Page(items, self.next, self.previous, self.total)


def page_of(
    session: Session,
    kind: type[R],
    query: Select[R],
    page: PageQuery,
    by: InstrumentedAttribute[Any] | None = None,
    rising: bool = False,
    first: R | None = None,
) -> Page[R]:
    """Newest first, or else in the order `by`: a unique column of `kind`, or a copy of its key.

    `first` is a row that comes before all the others, wherever the order would put it.
    """
    by = kind.key if by is None else by
    forwards, backwards = (by, by.desc()) if rising else (by.desc(), by)
    pinned, cursor = [] if first is None else [first], int(page.cursor or START)
    if first is not None:
        query = query.where(kind.key != first.key)
    # The keys of the rows before this page, nearest first.
    earlier: list[int] = []
    if first is not None and cursor == first.key:
        earlier = [first.key]
    elif (last := _reached(session, kind, by, cursor)) is not None:
        passed = query.where(by <= last if rising else by >= last).order_by(backwards)
        keys = passed.with_only_columns(kind.key, maintain_column_froms=True)
        earlier = [*session.scalars(keys.limit(page.limit + 1)), *(row.key for row in pinned)]
        query = query.where(by > last if rising else by < last)
    found = list(session.scalars(query.order_by(forwards).limit(page.limit + 1)))
    found = found if earlier else pinned + found
    items = found[: page.limit]
    following = str(items[-1].key) if len(found) > page.limit else None
    previous = str(earlier[page.limit]) if len(earlier) > page.limit else START
    return Page(items, following, previous if earlier else None)


def count_up_to(session: Session, query: Select[R], most: int) -> int | None:
    """The number of its rows, or None if there are more than `most`."""
    rows = query.with_only_columns(literal(1), maintain_column_froms=True).limit(most + 1)
    count = session.scalars(select(func.count()).select_from(rows.subquery())).one()
    return count if count <= most else None


def _reached(session: Session, kind: type[R], by: InstrumentedAttribute[Any], cursor: int) -> Any:
    """The cursor's value in the order. None starts the list again, as when its row is gone."""
    if cursor == int(START):
        return None
    if by.class_ is kind and by is not kind.key:
        return session.scalar(select(by).where(kind.key == cursor))
    return cursor
