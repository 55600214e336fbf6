"""Prometheus metrics of each name's recent traffic. Scrapes share one reading for a while."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select

from modelblame.errors import ModelblameError
from modelblame_service.domain.traffic.recent import Recent, busiest_names, recent
from modelblame_service.domain.versions import models
from modelblame_service.logs import log
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, now

_MOST_NAMES, _MOST_CLASSES = 100, 20
#: A reading serves for this many times as long as it took, which bounds its share of the CPU.
_REST = 50
_HELP = {
    "rows": "Served rows",
    "labelled_rows": "Served rows that have a label",
    "mean_prediction": "The mean value, or the mean probability of the positive class",
    "prediction_stddev": "The standard deviation of those predictions",
    "loss": "The labelled rows' mean loss",
    "error_rate": "The share of the labelled rows that are wrong",
}


class TrafficMetrics:
    """Nothing is read unless somebody scrapes."""

    def __init__(self) -> None:
        self._reading = threading.Lock()
        self._by_name: dict[str, dict[str, Recent]] = {}
        self._good_until = 0.0

    def gauges(self, backend: Backend, patience: float = 3) -> Iterator[GaugeMetricFamily]:
        """If a new reading takes over `patience` seconds, the last one is given."""
        if time.monotonic() >= self._good_until and self._reading.acquire(blocking=False):
            threading.Thread(target=self._read, args=[backend], daemon=True).start()
        if self._reading.acquire(timeout=patience):
            self._reading.release()
        return _gauges(self._by_name)

    def _read(self, backend: Backend) -> None:
        start = time.monotonic()
        try:
            names = busiest_names(backend, now(), _MOST_NAMES)
            self._by_name = {name: _windows(backend, name) for name in names}
        except Exception as error:  # noqa: BLE001 - the other metrics must still be served
            self._by_name = {}
            log("reading the traffic's metrics failed", logging.ERROR, error)
        finally:
            self._good_until = start + _REST * (time.monotonic() - start)
            self._reading.release()


def _windows(backend: Backend, name: str) -> dict[str, Recent]:
    """By the classes and tolerances of the newest version that is ready."""
    is_ready = ModelRecord.job_id.in_(select(JobRecord.id).filter_by(status="succeeded"))
    query = select(func.max(ModelRecord.version)).filter_by(name=name, deleted=False)
    with backend.database.reading() as session:
        version = session.scalar(query.where(is_ready))
    try:
        return recent(backend, name, models.ready(models.get(backend, f"{name}:{version}")), now())
    except ModelblameError:  # It is being deleted, or its files are being rewritten.
        return {}


def _gauges(by_name: dict[str, dict[str, Recent]]) -> Iterator[GaugeMetricFamily]:
    windows = [(name, *own) for name, found in by_name.items() for own in found.items()]
    for figure, text in _HELP.items():
        gauge = _gauge(figure, text)
        for name, window, own in windows:
            value = own.deviation if figure == "prediction_stddev" else getattr(own.figures, figure)
            if value is not None:
                gauge.add_metric([name, window], value)
        yield gauge
    gauge = _gauge("class_share", "How often a class is predicted", "class")
    for name, window, own in windows:
        shares = own.figures.class_shares or {}
        for label in _commonest(by_name[name]) if len(shares) > 2 else ():
            gauge.add_metric([name, window, label], shares[label])
    yield gauge


def _commonest(windows: dict[str, Recent]) -> list[str]:
    """The same classes for every window, so that a rule can compare them."""
    totals: Counter[str] = Counter()
    for own in windows.values():
        totals.update(own.figures.class_shares or {})
    return [label for label, _ in totals.most_common(_MOST_CLASSES)]


def _gauge(figure: str, text: str, *labels: str) -> GaugeMetricFamily:
    name = f"modelblame_traffic_{figure}"
    return GaugeMetricFamily(name, text, labels=["model_id", "window", *labels])
