"""Cursor pages, newest first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select
from sqlalchemy.orm import Session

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


def page_of(session: Session, kind: type[R], query: Select[R], page: PageQuery) -> Page[R]:
    if page.cursor is not None:
        query = query.where(kind.key < int(page.cursor))
    found = list(session.scalars(query.order_by(kind.key.desc()).limit(page.limit + 1)))
    items = found[: page.limit]
    return Page(items, str(items[-1].key) if len(found) > page.limit else None)
