"""Calls on reviews and the corrected table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelblame.client.models import ModelCalls
from modelblame.client.transport import FilePath
from modelblame.contract.resources import Review
from modelblame.data.values import plain
from modelblame.errors import InputError, show


class ReviewCalls(ModelCalls):
    def review(self, model_id: str, labels: Mapping[Any, Any]) -> list[Review]:
        """Record a label for each training id: a new one, or the old one confirmed."""
        decisions = [{"training_id": str(row), "label": label} for row, label in labels.items()]
        path = self._model_path(model_id, "reviews")
        answer = self._transport.send("POST", path, json=plain({"decisions": decisions}))
        return [*map(Review.model_validate, answer.json()["items"])]

    def reviews(self, model_id: str) -> list[Review]:
        """The whole record, newest first, with the reviews that were undone."""
        items = self._transport.items(self._model_path(model_id, "reviews"))
        return [*map(Review.model_validate, items)]

    def undo_review(self, model_id: str, review_id: str) -> None:
        self._transport.send("DELETE", self._model_path(model_id, "reviews", review_id))

    def save_training_data(
        self, model_id: str, path: FilePath, *, corrected: bool = True, spreadsheet: bool = True
    ) -> None:
        """Save the table to a `.csv` or `.parquet` path.

        With `spreadsheet`, a CSV cell that would be a formula starts with an apostrophe.
        """
        query = {"corrected": corrected, "spreadsheet": spreadsheet, "format": _format(path)}
        self._transport.download(self._model_path(model_id, "training-data"), Path(path), query)

    def save_corrections(self, model_id: str, path: FilePath, *, spreadsheet: bool = True) -> None:
        """Save only the rows whose label was changed, to a `.csv` or `.parquet` path."""
        query = {"spreadsheet": spreadsheet, "format": _format(path)}
        self._transport.download(self._model_path(model_id, "corrections"), Path(path), query)


def _format(path: FilePath) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"{show(str(path))} must end in .csv or .parquet.", "path")
    return suffix.removeprefix(".")
