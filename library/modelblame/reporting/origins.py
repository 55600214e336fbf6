"""What a fix or a diagnosis came from, in words."""

from modelblame.contract.resources import DiagnosisJob, FixJob, Origin
from modelblame.reporting.wording import describe_where, shorten

_MOST_CHARACTERS = 80


def origin_of(job: FixJob | DiagnosisJob) -> Origin:
    """A job of an earlier release records nothing but its alert's name."""
    return job.origin or Origin(alert=job.alert)


def following(fix: FixJob) -> Origin:
    """The origin of a job that goes on from this fix, with the same bugs."""
    return origin_of(fix).model_copy(update={"fix_id": fix.id})


def name_origin(origin: Origin) -> str:
    """As in `the check “ops”`. It is empty if the bugs were simply chosen or sent."""
    if origin.alert is not None:
        rows = describe_where(dict(origin.alert_labels)) if origin.alert_labels else None
        labels = f" ({shorten(rows, _MOST_CHARACTERS)})" if rows else ""
        return f"the alert “{shorten(origin.alert, _MOST_CHARACTERS)}”{labels}"
    if origin.check is not None:
        return f"the check “{origin.check}”"
    return "" if origin.search is None else f"a search for “{origin.search}”"
