"""Turn an alert's labels into a condition on rows.

Most labels, such as `cluster`, say where an alert came from. One that names a column of the
training table, the holdout, the traffic or any stored bug says which rows it is about.
"""

import re
from collections.abc import Collection, Mapping

import pyarrow.parquet as pq
from sqlalchemy import select

from modelblame.contract.conditions import Where
from modelblame.contract.spelling import column_key
from modelblame.errors import InputError, listing, show
from modelblame_service.domain.traffic.columns import OWN
from modelblame_service.domain.traffic.files import column_names
from modelblame_service.domain.versions import holdouts, models
from modelblame_service.domain.versions.training_data import TRAINING
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import BugRecord, JobRecord

_PREFIX = "feature_"
# Monitoring systems set these on their own, and a table may well have a column called job.
_RESERVED = ("severity", "job", "instance", "grafana_folder")


def narrow(
    backend: Backend, registration: JobRecord, labels: Mapping[str, str]
) -> tuple[Where, list[str]]:
    """The condition, and warnings of the labels that narrow nothing. The model must be ready."""
    columns = _columns_of(backend, registration, TRAINING) | holdout_columns(backend, registration)
    # A label such as prediction="late" says what the rule counted. To take only those rows would
    # make honest traffic look odd.
    columns |= set(column_names(backend, registration.model.name)) - set(OWN)
    if any(name not in _RESERVED and not _column_for(name, columns) for name in labels):
        columns |= _fields_of_bugs(backend, registration.model.name)
    where: Where = {}
    unknown, warnings = [], []
    for name, value in labels.items():
        column = _column_for(name, columns)
        if name in _RESERVED:
            if column:
                warnings.append(
                    f"The alert's label {show(name)} was taken to be about the alert, not the "
                    f"column. To narrow by the column, call the label {_PREFIX}{name}."
                )
        elif column or name.startswith(_PREFIX):
            column = column or name.removeprefix(_PREFIX)
            if where.setdefault(column, value) != value:
                raise InputError(f"Two of the alert's labels disagree about {show(column)}.")
        else:
            unknown.append(name)
    if unknown:
        warnings.append(
            f"The alert's labels {listing(unknown, len(unknown))} name no column of the training "
            "table, the holdout, the traffic or the bugs, so they narrow nothing."
        )
    return where, warnings


def holdout_columns(backend: Backend, registration: JobRecord) -> set[str]:
    if models.holdout_of(registration, model := registration.model) is None:
        return set()
    return _columns_of(backend, registration, holdouts.table_name(model))


def _columns_of(backend: Backend, registration: JobRecord, table: str) -> set[str]:
    return set(pq.read_schema(backend.artifacts.path(registration.model.artifact(table))).names)


def _fields_of_bugs(backend: Backend, name: str) -> set[str]:
    query = select(BugRecord.features).filter_by(name=name).execution_options(yield_per=500)
    with backend.database.reading() as session:
        return {field for features in session.scalars(query) for field in features}


def _column_for(label: str, columns: Collection[str]) -> str | None:
    """A label's name has only letters, digits and `_`, so `dep_time` may stand for `dep.time`."""
    for name in (label, label.removeprefix(_PREFIX)):
        if name in columns:
            return name
        if alike := sorted(column for column in columns if _words(column) == _words(name)):
            if len(set(map(column_key, alike))) > 1:
                raise InputError(f"The alert's label {show(label)} could be {listing(alike)}.")
            return alike[0]  # A condition takes these for one column.
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
