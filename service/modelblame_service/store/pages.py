"""Cursor pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from modelblame_service.store.tables import Record

R = TypeVar("R", bound=Record)
T = TypeVar("T")
U = TypeVar("U")


class PageQuery(BaseModel):
    limit: int = Field(100, ge=1, le=1000, description="The most items on a page.")
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,9}$", description="The previous page's `next`."
    )


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None

    def map(self, describe: Callable[[T], U]) -> "Page[U]":
        return Page([describe(item) for item in self.items], self.next)


def page_of(
    session: Session,
    kind: type[R],
    query: Select[R],
    page: PageQuery,
    by: InstrumentedAttribute[Any] | None = None,
    rising: bool = False,
) -> Page[R]:
    """Newest first, or else in the order `by`: a unique column of `kind`, or a copy of its key."""
    by = kind.key if by is None else by
    if page.cursor is not None:
        last: Any = int(page.cursor)
        if by.class_ is kind and by is not kind.key:
            last = session.scalar(select(by).where(kind.key == last))
        if last is not None:  # Without the row that it had reached, it starts again.
            query = query.where(by > last if rising else by < last)
    found = list(session.scalars(query.order_by(by if rising else by.desc()).limit(page.limit + 1)))
    items = found[: page.limit]
    return Page(items, str(items[-1].key) if len(found) > page.limit else None)
