"""Calls on reviews and the corrected table."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from modelblame.client.models import ModelCalls
from modelblame.client.transport import FilePath
from modelblame.contract.resources import Review
from modelblame.data.cells.values import plain
from modelblame.errors import InputError, show


class ReviewCalls(ModelCalls):
    def review(
        self,
        model_id: str,
        labels: Mapping[Any, Any],
        *,
        supersedes: Mapping[Any, Any] | None = None,
    ) -> list[Review]:
        """Record a label for each training id: a new one, or the old one confirmed.

        `supersedes` gives, by training id, the review that was seen, or None for none. If another
        stands and differs from the new label, nothing is recorded.

        For a model with several outputs, a row's label maps some of them to values, and each is a
        review of its own. A row's entry in `supersedes` may be such a mapping too.
        """
        decided = [
            (row, {"label": own} if output is None else {"label": own, "output": output})
            for row, label in labels.items()
            for output, own in (label if isinstance(label, Mapping) else {None: label}).items()
        ]
        return self._decide(model_id, decided, supersedes)

    def remove_rows(
        self,
        model_id: str,
        training_ids: Iterable[Any],
        *,
        supersedes: Mapping[Any, str | None] | None = None,
    ) -> list[Review]:
        """Record that these rows are to be left out. Each is a review, and is undone as one."""
        rows = [training_ids] if isinstance(training_ids, str) else training_ids
        return self._decide(
            model_id, [(row, {"remove": True}) for row in dict.fromkeys(rows)], supersedes
        )

    def _decide(
        self,
        model_id: str,
        decided: Iterable[tuple[Any, dict[str, Any]]],
        seen: Mapping[Any, Any] | None,
    ) -> list[Review]:
        checks, decisions = {str(row): review for row, review in (seen or {}).items()}, []
        for row, what in decided:
            decisions.append(decision := {"training_id": str(row), **what})
            if str(row) in checks:
                review = checks[str(row)]
                by_output = isinstance(review, Mapping)
                decision["supersedes"] = review.get(what.get("output")) if by_output else review
        path = self._model_path(model_id, "reviews")
        answer = self._transport.send("POST", path, json=plain({"decisions": decisions}))
        return [*map(Review.model_validate, answer.json()["items"])]

    def reviews(self, model_id: str) -> list[Review]:
        """The whole record, newest first, with the reviews that were undone."""
        return list(self._transport.items(Review, self._model_path(model_id, "reviews")))

    def undo_review(self, model_id: str, review_id: str) -> None:
        """Take a review back. It stays in the record."""
        self._transport.send("DELETE", self._model_path(model_id, "reviews", review_id))

    def save_training_data(
        self,
        model_id: str,
        path: FilePath,
        *,
        corrected: bool = True,
        spreadsheet: bool | None = None,
    ) -> None:
        """Save the table to a `.parquet`, `.xlsx`, `.jsonl` or `.csv` path.

        A spreadsheet runs CSV text such as `=A1` or `@ann` as a formula. To save a table with such
        text as CSV, say what the file is for: `spreadsheet=False` keeps every cell as it is, for
        training, and `spreadsheet=True` puts an apostrophe before such text.
        """
        query = {"corrected": corrected, **_export_query(path, spreadsheet)}
        self._transport.download(self._model_path(model_id, "training-data"), Path(path), query)

    def image(self, model_id: str, training_id: str, column: str | None = None) -> bytes:
        """A training row's image, as it was registered. Default: from the first such column."""
        query = {"training_id": training_id, **({} if column is None else {"column": column})}
        return self._transport.send(
            "GET", self._model_path(model_id, "image"), params=query
        ).content

    def save_corrections(
        self, model_id: str, path: FilePath, *, spreadsheet: bool | None = None
    ) -> None:
        """Save only the edits that reviews and repairs make, to a path as for the table."""
        query = _export_query(path, spreadsheet)
        self._transport.download(self._model_path(model_id, "corrections"), Path(path), query)

    def save_learned_edits(
        self, model_id: str, path: FilePath, *, spreadsheet: bool | None = None
    ) -> None:
        """Save the labels that a refit changed by itself, to a path as for the table."""
        query = _export_query(path, spreadsheet)
        self._transport.download(self._model_path(model_id, "learned-edits"), Path(path), query)


def _export_query(path: FilePath, spreadsheet: bool | None) -> dict[str, Any]:
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".jsonl", ".parquet", ".xlsx"):
        raise InputError(f"{show(str(path))} must end in .csv, .jsonl, .parquet or .xlsx.", "path")
    choice = {} if spreadsheet is None else {"spreadsheet": spreadsheet}
    return {"format": suffix.removeprefix("."), **choice}
