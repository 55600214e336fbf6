"""Store reported bugs."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from modelblame.contract.language import WrongCompletion, is_text
from modelblame.contract.options import Labels, Options
from modelblame.contract.resources import BugReport, ModelResult
from modelblame.errors import InputError, listing
from modelblame_service.domain.access.tokens import Caller
from modelblame_service.domain.bugs import storing, verdicts
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.problems import within_limit
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, digest, once
from modelblame_service.store.tables import ModelRecord

#: Only a language model reads such a field, and checks it. Other models ignore whatever it holds.
_Text = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "null"}]})]


class Bug(BaseModel):
    """An input that the model gets wrong, with its correct label or its wrong words."""

    model_config = ConfigDict(extra="allow", frozen=True, coerce_numbers_to_str=True)

    id: str | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Default: its position in a fix, or a digest of its content when stored.",
    )
    features: dict[str, Any] = Field(description="By name, in any order. `null` is a gap.")
    label: Labels | None = Field(
        None,
        description="Required, unless a language model's bug has a `span`. Of several outputs: a "
        "mapping of some of them to values. Of a language model: the right completion.",
    )
    output: _Text = Field(
        None, description="What a language model said. Default: its greedy completion."
    )
    span: _Text = Field(None, description="The wrong words in that.")


class BugsRequest(Options):
    model_id: models.ModelId
    bugs: list[Bug] = Field(min_length=1)


def check(bugs: Sequence[Bug], model: ModelResult | None, field: str = "bugs") -> list[str]:
    """Returns warnings. `model` is None while it is being registered."""
    signature = None if model is None else model.signature
    for place, bug in enumerate(bugs):
        own = f"{field}[{place}]"
        if signature is not None and signature.language:
            signature.check_features(bug.features, f"{own}.features")
            WrongCompletion(bug.label, bug.output, bug.span).check(own)  # type: ignore[arg-type]
        elif bug.label is None and (signature is not None or bug.span is None):
            was_sent = "label" in bug.model_fields_set
            fault = "null; send one class, or one number" if was_sent else "missing; add it"
            raise InputError(f"{own}.label is {fault}.", f"{own}.label")
        elif signature is not None:
            signature.check_features(bug.features, f"{own}.features")
            signature.check_query(bug.features, f"{own}.features")
            signature.by_output(bug.label, f"{own}.label")
    if signature is None or signature.language:
        return []
    unused = [n for n in ("output", "span") if any(getattr(bug, n) is not None for bug in bugs)]
    said = f"Ignored fields that only a language model's bug has: {listing(unused)}."
    return [said] if unused else []


def ignored(bugs: Sequence[Bug]) -> list[str]:
    extra = sorted({name for bug in bugs for name in bug.model_extra or ()})
    return [f"Ignored fields that a bug does not have: {listing(extra)}."] if extra else []


def report_bugs(
    backend: Backend, request: BugsRequest, caller: Caller, receipt: Receipt | None = None
) -> BugReport:
    """Bugs for a model that is still being registered are kept, and checked afterwards."""
    within_limit(len(request.bugs), backend.settings.max_bugs, "bugs", "bugs", "MAX_BUGS")
    registration = resolve(backend, request.model_id)
    bugs, model = request.bugs, models.result_of(registration)
    warnings = check(bugs, model)
    if model is not None and not model.signature.language:
        bugs = [bug.model_copy(update={"output": None, "span": None}) for bug in bugs]
    made = store(backend, registration.model, bugs, caller.name, receipt, merge_for(caller))
    return made.model_copy(update={"warnings": [*made.warnings, *warnings]})


def merge_for(caller: Caller) -> storing.Merge:
    """One who may read every bug may also replace any."""
    return storing.merge if caller.may("reviewer") else storing.merge_own


def store(
    backend: Backend,
    model: ModelRecord,
    bugs: Sequence[Bug],
    reporter: str,
    receipt: Receipt | None = None,
    merge: storing.Merge = storing.merge,
) -> BugReport:
    """The same id twice is one bug, whose latest report stands."""
    each = ((bug.id, _content(bug)) for bug in bugs)
    contents = {name or id_of(*content): content for name, content in each}
    with backend.database.writing() as session:
        models.find(session, model.id)
        added = once(session, receipt, lambda: merge(session, model.name, contents, reporter))
    verdicts.request_from(backend, model)
    return BugReport(model_id=model.id, bug_ids=list(contents), added=added, warnings=ignored(bugs))


def _content(bug: Bug) -> storing.Content:
    output, span = (own if is_text(own) else None for own in (bug.output, bug.span))
    return storing.Content(bug.features, bug.label, output, span)


def id_of(features: dict[str, Any], label: Labels | None, *texts: str | None) -> str:
    """For a bug that comes without one. `texts` are its output and its span."""
    return digest(features, label, *(texts if any(texts) else ()))[:16]
