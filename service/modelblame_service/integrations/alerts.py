"""A firing alert from Alertmanager or Grafana starts one fix, or one diagnosis, on its model.

Nothing in the answer to a reporter depends on the stored bugs or traffic. A reporter's alert
starts its job whether or not any row matches. The job, which only reviewers can read, says if none
does.
"""

import re
from contextlib import suppress

from pydantic import BaseModel, Field

from modelblame.contract.resources import Origin
from modelblame.errors import InputError, show
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.access.visibility import error_for
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.bugs.access import open_bugs
from modelblame_service.domain.bugs.choice import ChosenBugs, NoOpenBugs
from modelblame_service.domain.questions import diagnoses, fixes
from modelblame_service.domain.questions.narrowing import narrow
from modelblame_service.domain.traffic.alerted import LOOKBACK_LABEL, AlertTime, alerted_rows
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import lifecycle
from modelblame_service.problems import Busy, Refused
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, digest, issued
from modelblame_service.store.tables import JobRecord

_OWN_LABELS = ("model_id", "modelblame", "alertname", LOOKBACK_LABEL)
# Grafana sends these with all the labels of the rule that it could not evaluate.
_ABOUT_THE_DATA_SOURCE = ("DatasourceNoData", "DatasourceError")
_WEB_ADDRESS = re.compile(r"https?://[\w.:\[\]-]{1,300}(/[!-~]{0,4000})?", re.ASCII)
_NOUNS = {"fix": "fix", "diagnose": "diagnosis", "diagnosis": "diagnosis"}


class Alert(BaseModel):
    status: str
    labels: dict[str, str]
    starts_at: str = Field("", alias="startsAt")
    fingerprint: str = ""
    generator_url: str | None = Field(None, alias="generatorURL")

    @property
    def about_rows(self) -> dict[str, str]:
        """The labels that may say which rows it is about."""
        return {name: value for name, value in self.labels.items() if name not in _OWN_LABELS}

    @property
    def origin(self) -> Origin:
        """The page links to its address, so only a plain web address is kept."""
        url = self.generator_url if _WEB_ADDRESS.fullmatch(self.generator_url or "") else None
        name = self.labels.get("alertname", "alert")
        return Origin(alert=name, alert_labels=self.about_rows, alert_url=url)

    @property
    def time(self) -> AlertTime:
        return AlertTime.of(self.starts_at, self.labels.get(LOOKBACK_LABEL))


class Notification(BaseModel):
    """Alertmanager's webhook body, which Grafana also sends. Other fields are ignored."""

    alerts: list[Alert]


class AlertOutcome(BaseModel):
    fix_ids: list[str] = Field(description="The fixes that this notification started.")
    diagnosis_ids: list[str] = Field(description="Those of alerts labelled modelblame=diagnose.")
    notes: list[str] = Field(description="Why each of the other alerts started none.")


def receive(backend: Backend, notification: Notification, caller: Caller) -> AlertOutcome:
    """What cannot succeed is only noted, since a refusal would be sent again for ever."""
    outcome = AlertOutcome(fix_ids=[], diagnosis_ids=[], notes=[])
    for alert in notification.alerts:
        try:
            job = _start(backend, alert, caller)
            (outcome.fix_ids if job.kind == "fix" else outcome.diagnosis_ids).append(job.id)
        except (InputError, Refused) as reason:
            name = show(alert.labels.get("alertname", "alert"))
            outcome.notes.append(f"{name}: {error_for(caller, reason).detail}")
    return outcome


def _start(backend: Backend, alert: Alert, caller: Caller) -> JobRecord:
    if alert.status != "firing":
        raise InputError("It is not firing.")
    if alert.labels.get("alertname") in _ABOUT_THE_DATA_SOURCE:
        raise InputError("It says that Grafana could not measure the model, not that it failed.")
    if not (model_id := alert.labels.get("model_id")):
        raise InputError("It has no label model_id.")
    if (noun := _NOUNS.get(wanted := alert.labels.get("modelblame", "fix").lower())) is None:
        raise InputError(f"Its label modelblame is {show(wanted)}; use fix or diagnose.")
    receipt = Receipt(
        digest("alert", caller.name, alert.fingerprint, alert.labels, alert.starts_at)
    )
    with backend.database.reading() as session:
        job_id = issued(session, receipt)
        earlier = job_id and lifecycle.find(session, job_id)
    if job_id:
        if earlier and earlier.error and earlier.error.get("field") == "bugs":
            _start_late(backend, alert, earlier)
        raise InputError(f"It has already started the {noun} {job_id}.")
    registration = resolve(backend, model_id)
    models.result_of(registration)
    if caller.may("reviewer"):
        _require_work(backend, alert, registration, noun)
    return _submit(backend, alert, registration, noun, receipt)


def _start_late(backend: Backend, alert: Alert, first: JobRecord) -> None:
    """The alert's job found no rows. If some have been reported since, start one more, once.

    The caller is not told, as that would say that there are such rows.
    """
    with suppress(InputError, Busy):
        registration = models.get(backend, first.model.id)
        _require_work(backend, alert, registration, first.kind, or_holdout=False)
        _submit(backend, alert, registration, first.kind, Receipt(digest("late", first.id)))


def _require_work(
    backend: Backend, alert: Alert, registration: JobRecord, kind: str, or_holdout: bool = True
) -> None:
    """Raise now if the job would find nothing to work on."""
    ready, model = registration.status == "succeeded", registration.model
    where = narrow(backend, registration, alert.about_rows)[0] if ready else {}
    with backend.database.reading() as session:
        if open_bugs(session, model, where, 1):
            return
    if kind == "fix":
        raise NoOpenBugs(model.id, where)
    time, unused = alert.time, ""
    try:
        if alerted_rows(backend, model.name, where, time):
            return
    except InputError as reason:
        unused = f" {reason}"
    if not or_holdout:
        raise NoOpenBugs(model.id, where)
    try:
        diagnoses.require_holdout_errors(backend, registration, where)
    except InputError as reason:
        raise InputError(f"{reason}{unused}", reason.field) from reason


def _submit(
    backend: Backend, alert: Alert, registration: JobRecord, kind: str, receipt: Receipt
) -> JobRecord:
    chosen = ChosenBugs(bugs=[], only_wrong=True, alert_labels=alert.about_rows)
    if kind == "fix":
        order: ChosenBugs = fixes.Order(**dict(chosen))
        lane = verdicts.lane_for(backend, registration.model) or "quick"
    else:
        order = diagnoses.DiagnosisOrder(**dict(chosen), unnamed=True, alert_time=alert.time)
        lane = "slow"
    content = order.model_dump(mode="json")
    about = {"alert": alert.origin.alert, "origin": alert.origin.model_dump()}
    return models.start_job(backend, registration, kind, lane, content, receipt, **about)
