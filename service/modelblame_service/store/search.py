"""Find bugs by a piece of their text."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, or_, text
from sqlalchemy.orm import Session

from modelblame.contract.language import are_messages, text_of
from modelblame.contract.rasters import starts_as_image
from modelblame_service.store.tables import BugRecord

#: SQLite's index of trigrams, which triggers on `bugs` keep. Its own tables start with this too.
TRIGRAMS = "bug_search"
_MOST_CHARACTERS = 5000
_FEW = 1000


def searchable_text(bug_id: str, label: Any, features: Mapping[str, Any], *texts: Any) -> str:
    """Its id, its label, any `texts` and its values, a line each, without vectors and images."""
    labels = label.values() if isinstance(label, Mapping) else [label]
    inputs = (text_of(own) if are_messages(own) else own for own in features.values())
    values = [bug_id, *labels, *texts, *inputs]
    kept = (v for v in values if isinstance(v, str | int | float) and not starts_as_image(v))
    return "\n".join(map(_folded, kept))[:_MOST_CHARACTERS]


def holding(session: Session, piece: str) -> ColumnElement[bool]:
    """The bugs whose text holds a piece, with its accents composed or apart."""
    forms = {unicodedata.normalize(form, _folded(piece)) for form in ("NFC", "NFD")}
    return or_(*(_holding(session, form) for form in sorted(forms)))


def _holding(session: Session, piece: str) -> ColumnElement[bool]:
    """A scan soon fills a page with a common piece. For a rare one, the index names the bugs."""
    if len(piece) >= 3 and session.get_bind().dialect.name == "sqlite":
        query = text(f"SELECT rowid FROM {TRIGRAMS}(:phrase) LIMIT {_FEW + 1}")
        keys = session.scalars(query, {"phrase": '"' + piece.replace('"', '""') + '"'}).all()
        if len(keys) <= _FEW:
            return BugRecord.key.in_(keys)
    return BugRecord.text.contains(piece, autoescape=True)


def _folded(value: object) -> str:
    return (
        " ".join(str(value).casefold().replace("\0", " ").split()).encode(errors="replace").decode()
    )
