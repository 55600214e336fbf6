"""Read the served rows that a fix or a diagnosis asks about."""

from dataclasses import replace

import pandas as pd

from modelblame.contract.complaints import AboutTraffic
from modelblame.contract.conditions import Bounds, Where
from modelblame.data.tables.traffic import Traffic, bind_traffic
from modelblame.errors import InputError
from modelblame.index.parts import Header
from modelblame.reporting.wording import describe_where
from modelblame_service.domain.traffic.columns import stored_name
from modelblame_service.domain.traffic.reading import newest_week, window
from modelblame_worker.context import JobContext

_MOST_ASKED, _MOST_OTHERS = 20_000, 40_000


def read(job: JobContext, header: Header, about: AboutTraffic, for_bugs: bool = False) -> Traffic:
    """A sample of those rows, and of others to compare with. Or `for_bugs`, the labelled ones."""
    job.progress(0.02, "reading the traffic")
    where = _where(job, about)
    if for_bugs:
        where = {"label": Bounds(other_than=[None])} | where
    found = window(job.backend, job.model.name, where, _MOST_ASKED, 0 if for_bugs else _MOST_OTHERS)
    if not found.total:
        hint = " A fix needs labels, or else a complaint." if for_bugs else ""
        raise InputError(
            f"{job.model.name} has no traffic where {describe_where(where)}.{hint}", "traffic"
        )
    frame, signature = found.frame, header.signature
    labels, ids = frame.pop("label"), _named(frame.pop("id"))
    for name in (feature.name for feature in signature.features):
        if stored_name(name) != name and stored_name(name) in frame:
            frame[name] = frame.pop(stored_name(name))
    bound = bind_traffic(signature, header.schema, frame, labels, ids, found.asked, found.total)
    return replace(bound, where=where)


def _where(job: JobContext, about: AboutTraffic) -> Where:
    """With the complaint's conditions too, so that the sample is drawn from its rows."""
    narrower = {} if about.complaint is None else about.complaint.where
    if about.traffic is None or about.traffic.where is None:
        return newest_week(job.backend, job.model.name) | narrower
    return narrower | about.traffic.where


def _named(ids: pd.Series) -> pd.Series:
    """An id that is missing or that repeats gains its row's place in the sample, as in `a1#25`."""
    ids = ids.astype("string").fillna("")
    return ids.where((ids != "") & ~ids.duplicated(), ids + "#" + ids.index.astype(str))
