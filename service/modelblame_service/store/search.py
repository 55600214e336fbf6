"""Find bugs by their words.

A bug's text has a line for each of its values: the column's name, a tab, and the value as the list
of bugs shows it. A search is split into terms, and each becomes a regular expression that SQLite
and PostgreSQL read alike.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, text
from sqlalchemy.orm import Session

from modelblame.contract.language import are_messages, text_of
from modelblame.contract.rasters import starts_as_image
from modelblame.reporting.wording import cell
from modelblame_service.store.tables import BugRecord

#: SQLite's index of trigrams, which triggers on `bugs` keep. Its own tables start with this too.
TRIGRAMS = "bug_search"
_MOST_CHARACTERS = 10_000
_FEW = 1000
#: A digit, or a letter of a script that puts spaces between its words. Chinese, for one, does not.
_LETTER = "[0-9a-z\u00c0-\u06ff\u1e00-\u1fff]"


@dataclass(frozen=True)
class Term:
    """A word or a quoted phrase, and the column that it must be in if one was named before it."""

    words: str
    column: str | None = None

    @property
    def pattern(self) -> str:
        """A word must start as the term does: `mal` finds Male, and `male` does not find Female.

        A whole number must be whole in the bug too: `47` finds neither 470, 47.5, 0.47 nor -47.
        """
        words = re.escape(self.words)
        if re.fullmatch("-?[0-9]+", self.words):
            words = f"(?<![0-9][.])(?<![\t ]-){words}(?![.]?[0-9])"
        if self.column is None:
            return f"\t[^\n]*{_word_start(self.words)}{words}"
        column = re.escape(self.column)
        in_column = f"\n{column}\t[^\n]*{_word_start(self.words)}{words}"
        as_phrase = f"\t[^\n]*{_word_start(self.column)}{column}[ :=]+{words}"
        return f"{in_column}|{as_phrase}"

    def is_in(self, searchable: str) -> bool:
        return re.search(self.pattern, searchable) is not None


def terms_of(search: str, columns: Iterable[str]) -> list[Term]:
    """For example, `age 47 "new york"` is 47 in the column age, and that phrase in any column."""
    names = sorted(filter(None, map(_folded, columns)), key=len, reverse=True)
    column = f"(?:({'|'.join(map(re.escape, names))})[ :=]+)?"
    found = re.findall(column + '(?:"([^"]*)"|([^ ]+))', _folded(search))
    terms = (Term(quoted.strip() or word, name or None) for name, quoted, word in found)
    # The list puts a dot between an input's values, and a person may paste some of them.
    return [term for term in dict.fromkeys(terms) if term.words not in ("", "\N{MIDDLE DOT}")]


def searchable_text(bug_id: str, label: Any, features: Mapping[str, Any], *texts: Any) -> str:
    """Its id, its label, any `texts` and its values, without vectors and images."""
    lines = [
        lines_of("id", bug_id),
        lines_of("label", label),
        *(lines_of("output", own) for own in texts),
        *(lines_of(name, value) for name, value in features.items()),
    ]
    return "".join(lines)[:_MOST_CHARACTERS]


def lines_of(column: str, value: Any) -> str:
    """One value's searchable text. That of several outputs has a line for each, under its name."""
    if isinstance(value, Mapping):
        return "".join(lines_of(name, own) for name, own in value.items() if _is_searched(own))
    if not _is_searched(value := text_of(value) if are_messages(value) else value):
        return ""
    spellings = dict.fromkeys([cell(value), str(value)])  # The list rounds long numbers.
    return f"\n{_folded(column)}\t{_folded(' '.join(spellings))}"


def holding(session: Session, term: Term) -> ColumnElement[bool]:
    """The bugs whose own text has this term."""
    return _containing(session, term.words) & BugRecord.text.regexp_match(term.pattern)


def starting_with(session: Session, search: str) -> ColumnElement[bool]:
    """The bugs whose id starts with the whole search."""
    start = f"\nid\t{_folded(search)}"
    return _containing(session, _folded(search)) & BugRecord.text.startswith(start, autoescape=True)


def _containing(session: Session, piece: str) -> ColumnElement[bool]:
    """A scan soon fills a page with a common piece. For a rare one, the index names the bugs."""
    if len(piece) >= 3 and session.get_bind().dialect.name == "sqlite":
        query = text(f"SELECT rowid FROM {TRIGRAMS}(:phrase) LIMIT {_FEW + 1}")
        keys = session.scalars(query, {"phrase": '"' + piece.replace('"', '""') + '"'}).all()
        if len(keys) <= _FEW:
            return BugRecord.key.in_(keys)
    return BugRecord.text.contains(piece, autoescape=True)


def _word_start(words: str) -> str:
    return f"(?<!{_LETTER})" if re.match(_LETTER, words) else ""


def _is_searched(value: Any) -> bool:
    return isinstance(value, str | int | float) and not starts_as_image(value)


def _folded(value: str) -> str:
    """In lower case, with composed accents and single spaces."""
    plain = unicodedata.normalize("NFC", value.casefold()).replace("\0", " ")
    return " ".join(plain.split()).encode(errors="replace").decode()
