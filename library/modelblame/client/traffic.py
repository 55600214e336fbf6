"""Calls on the rows that a model was served."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from modelblame.client.logger import TrafficLogger
from modelblame.client.models import ModelCalls
from modelblame.client.transport import path_of
from modelblame.client.uploads import as_file
from modelblame.contract.traffic import ForgottenTraffic, Period, TrafficReport, TrafficSummary
from modelblame.data.cells.values import plain
from modelblame.errors import InputError


class TrafficCalls(ModelCalls):
    def send_traffic(
        self, model_id: str, data: Any = None, *, data_uri: str | None = None, **columns: str
    ) -> TrafficReport:
        """Keep served rows: a data frame, a file or a folder of Parquet parts, in one upload.

        The columns `id`, `served_at`, `prediction`, `probability` and `label` are all optional.
        `label_column="late"` and the like name others. A table of only ids and labels labels
        earlier rows. With `data_uri` in place of `data`, the service reads the table itself.
        """
        if (data is None) == (data_uri is None):
            raise InputError("Give data or data_uri, but not both.", "data")
        fields, path = {"model_id": model_id, **columns}, path_of("predictions")
        if data is None:
            body = fields | {"data_uri": data_uri}
            return self._transport.resource(TrafficReport, "POST", path, json=body)
        with as_file(data, "data") as file:
            files = {"data": ("data", file)}
            return self._transport.resource(TrafficReport, "POST", path, data=fields, files=files)

    def traffic_logger(
        self, model_id: str, *, max_bytes: int = 64 * 2**20, flush_seconds: float = 5
    ) -> TrafficLogger:
        """A logger for a serving process. It needs no running service, and outlives this client.

        Rows wait for a full batch or for `flush_seconds`. Up to `max_bytes` of them, as JSON, are
        kept while the service is away. Later ones are dropped, and counted.
        """
        return TrafficLogger(self._transport.twin, model_id, max_bytes, flush_seconds)

    def traffic(
        self, model_id: str, *, by: Period = "day", where: Mapping[str, Any] | None = None
    ) -> TrafficSummary:
        """The rows, mean prediction and loss of the name's traffic, by `"hour"` or `"day"`."""
        path, query = self._model_path(model_id, "traffic"), {"by": by, "where": _json(where or {})}
        return self._transport.resource(TrafficSummary, "GET", path, params=query)

    def forget_traffic(self, model_id: str, where: Mapping[str, Any]) -> ForgottenTraffic:
        """Delete the rows of the name's traffic that meet a condition. `{}` is all of them."""
        path, query = self._model_path(model_id, "traffic"), {"where": _json(where)}
        return self._transport.resource(ForgottenTraffic, "DELETE", path, params=query)


def _json(where: Mapping[str, Any]) -> str:
    return json.dumps(to_jsonable_python(where, fallback=plain))
