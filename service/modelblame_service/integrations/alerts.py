"""A firing alert from Alertmanager or Grafana starts one fix, or one diagnosis, on its model."""

from pydantic import BaseModel, Field
from sqlalchemy import select

from modelblame.contract.options import parse
from modelblame.contract.spelling import match_columns
from modelblame.errors import InputError, show
from modelblame_service.domain import diagnoses, fixes
from modelblame_service.domain.registry import resolve
from modelblame_service.domain.tokens import Caller
from modelblame_service.domain.visibility import error_for
from modelblame_service.problems import Refused
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, digest, issued
from modelblame_service.store.tables import BugRecord, JobRecord, ModelRecord

_PREFIX = "feature_"
# Prometheus sets these on its own, and a table may well have a column called job.
_NEVER_FEATURES = (
    "model_id",
    "modelblame",
    "alertname",
    "severity",
    "job",
    "instance",
    "grafana_folder",
)
# Grafana sends these with all the labels of the rule that it could not evaluate.
_ABOUT_THE_DATA_SOURCE = ("DatasourceNoData", "DatasourceError")
_NOUNS = {"fix": "fix", "diagnose": "diagnosis", "diagnosis": "diagnosis"}
_BUGS_SAMPLED = 100


class Alert(BaseModel):
    status: str
    labels: dict[str, str]
    starts_at: str = Field("", alias="startsAt")
    fingerprint: str = ""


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
            job = _start(backend, alert)
            (outcome.fix_ids if job.kind == "fix" else outcome.diagnosis_ids).append(job.id)
        except (InputError, Refused) as reason:
            name = show(alert.labels.get("alertname", "alert"))
            outcome.notes.append(f"{name}: {error_for(caller, reason).detail}")
    return outcome


def _start(backend: Backend, alert: Alert) -> JobRecord:
    if alert.status != "firing":
        raise InputError("It is not firing.")
    if alert.labels.get("alertname") in _ABOUT_THE_DATA_SOURCE:
        raise InputError("It says that Grafana could not measure the model, not that it failed.")
    if not (model_id := alert.labels.get("model_id")):
        raise InputError("It has no label model_id.")
    if (noun := _NOUNS.get(wanted := alert.labels.get("modelblame", "fix").lower())) is None:
        raise InputError(f"Its label modelblame is {show(wanted)}; use fix or diagnose.")
    receipt = Receipt(digest("alert", alert.fingerprint or alert.labels, alert.starts_at))
    with backend.database.reading() as session:
        if job_id := issued(session, receipt):
            raise InputError(f"It has already started the {noun} {job_id}.")
    model = resolve(backend, model_id).model
    request = {"model_id": model.id, "where": _narrowing(backend, model, alert.labels)}
    name = alert.labels.get("alertname", "alert")
    if noun == "diagnosis":
        return diagnoses.request_diagnosis(
            backend, parse(diagnoses.DiagnosisRequest, request), receipt, name
        )
    return fixes.request_fix(backend, parse(fixes.FixRequest, request), receipt, name)


def _narrowing(backend: Backend, model: ModelRecord, labels: dict[str, str]) -> dict[str, str]:
    """The labels that name a field of the stored bugs, and those that say they do."""
    newest = select(BugRecord.features).filter_by(name=model.name).order_by(BugRecord.key.desc())
    with backend.database.reading() as session:
        fields = {name for row in session.scalars(newest.limit(_BUGS_SAMPLED)) for name in row}
    return {
        name if match_columns([name], fields) else name.removeprefix(_PREFIX): value
        for name, value in labels.items()
        if name.startswith(_PREFIX)
        or (name not in _NEVER_FEATURES and match_columns([name], fields))
    }
