"""Forget traffic: the rows that an admin names, and those past the settings' bounds."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial

import numpy as np
from sqlalchemy import func, select

from modelblame.arrays import Ints
from modelblame.contract.conditions import Where
from modelblame.contract.traffic import ForgottenTraffic
from modelblame_service.domain.traffic import files
from modelblame_service.domain.traffic.columns import KEY
from modelblame_service.domain.traffic.scanning import slices
from modelblame_service.domain.traffic.selection import Selection
from modelblame_service.domain.versions import models
from modelblame_service.logs import log
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import TrafficDropRecord, now
from modelblame_service.store.tables import TrafficFileRecord as File


def forget(backend: Backend, model_id: str, where: Where, person: str) -> ForgottenTraffic:
    """The files that held the rows are rewritten without them, and deleted.

    The history gets their count but not the condition, which may name what was to be forgotten.
    """
    name = (model := models.get(backend, model_id).model).name
    selection, total = Selection.of(backend, name, where), 0
    for day in selection.days:
        read = slices(backend, name, day, list(selection.where))
        if found := [rows[KEY].to_numpy()[selection.meets(rows)] for rows in read]:
            keys = np.concatenate(found)
            files.retried(partial(_rewrite_without, backend, name, day, keys))
            total += len(keys)
    if total:
        with backend.database.writing() as session:
            events.add(session, model, person, "deleted", "traffic", count=total)
    return ForgottenTraffic(rows=total)


def _rewrite_without(backend: Backend, name: str, day: date, keys: Ints) -> None:
    """Labels go last, so that after an interruption the same condition finds the other rows."""
    found = files.listed(backend, name, File.day == day) if len(keys) else []
    for file in sorted(found, key=lambda file: file.only_labels):
        kept = ~np.isin(files.read(backend, file, [KEY])[KEY].to_numpy(), keys)
        if not kept.any():
            files.replace(backend, [file])
        elif not kept.all():
            rest = files.read(backend, file).filter(kept)
            new = files.write(backend, name, day, rest, received_at=file.received_at)
            files.replace(backend, [file], [new])


def enforce_bounds(backend: Backend) -> None:
    """Drop the days that are too old, and then each name's oldest traffic until the rest fits."""
    settings = backend.settings
    oldest = now() - timedelta(days=settings.traffic_days)
    days = select(File.name, File.day).group_by(File.name, File.day)
    expired = days.having(func.max(File.received_at) < oldest)
    size = func.sum(File.size)
    too_large = select(File.name).group_by(File.name).having(size > settings.traffic_bytes)
    with backend.database.reading() as session:
        old_days, large_names = session.execute(expired).all(), session.scalars(too_large).all()
    for name, day in old_days:
        found = files.listed(backend, name, File.day == day, File.received_at < oldest)
        _drop(backend, found, "TRAFFIC_DAYS")
    for name in large_names:
        found = sorted(files.listed(backend, name), key=lambda file: (file.day, file.only_labels))
        left = np.cumsum([file.size for file in reversed(found)])
        _drop(backend, found[: int((left > settings.traffic_bytes).sum())], "TRAFFIC_BYTES")


def _drop(backend: Backend, found: Sequence[File], setting: str) -> None:
    with suppress(FileNotFoundError):  # Another process was first. The next round looks again.
        files.replace(backend, found)
        if served := [file for file in found if not file.only_labels]:
            _record(backend, served, setting)


def _record(backend: Backend, dropped: Sequence[File], setting: str) -> None:
    name, rows, day = dropped[0].name, sum(file.rows for file in dropped), dropped[-1].day
    log("traffic dropped", logging.WARNING, model=name, rows=rows, last_day=day, setting=setting)
    query = select(TrafficDropRecord).filter_by(name=name, setting=setting)
    with backend.database.writing() as session:
        if (drop := session.scalar(query)) is None:
            session.add(TrafficDropRecord(name=name, setting=setting, rows=rows, last_day=day))
        else:
            drop.rows, drop.last_day = drop.rows + rows, max(drop.last_day, day)
