"""A model's saved checks, and the form that tries a new one."""

from typing import Any, Literal

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from modelblame.contract.options import Options, parse
from modelblame.contract.resources import ModelResult
from modelblame.contract.spelling import find_value
from modelblame.data.files.readers.cells import as_number
from modelblame.errors import InputError
from modelblame.reporting.requirements import requirement
from modelblame_service.domain.questions import evaluations, suites
from modelblame_service.domain.questions.narrowing import holdout_columns
from modelblame_service.domain.traffic.outcomes import task_of
from modelblame_service.domain.versions import models
from modelblame_service.web.context import backend, caller
from modelblame_service.web.pages.routing import back_to, page, receipt, sent_back
from modelblame_service.web.pages.steps import Steps

#: What the page calls each kind of check.
_KINDS = {
    "slice": "A metric",
    "gap": "A gap between groups",
    "examples": "Rows that must be right",
    "rule": "A rule",
    "invariant": "A change to the input",
}
_FOR_RANKERS = ("slice", "gap", "examples")


class CheckForm(Options):
    """The fields of every kind's form. Those that a person left empty are not sent."""

    kind: str
    name: str = ""
    #: With `relation` and `value`, the condition on the rows. No value stands for an empty cell.
    column: str | None = None
    relation: Literal["is", "other_than", "min", "max", "contains"] = "is"
    value: str | None = None
    metric: str | None = None
    min: str | None = None
    max: str | None = None
    by: str | None = None
    #: An invariant sets this feature to `amount`, or adds `amount` to it.
    feature: str = ""
    change: Literal["set", "add"] = "set"
    amount: str | None = None
    expect: str | None = None
    #: The class that a rule asks for, or whose probability an invariant watches.
    label: str | None = None
    max_failures: int | None = None
    stretch: bool | None = None

    def as_check(self, model: ModelResult) -> dict[str, Any]:
        """The check as the API takes it."""
        if not self.name.strip():
            raise InputError("Give the check a name.")
        check = self.model_dump(include={"kind", "name", "metric", "by", "expect", "stretch"})
        check |= {"where": self._where(), "max_failures": self.max_failures}
        limits = {"min": as_number(self.min), "max": as_number(self.max)}
        limits = {side: own for side, own in limits.items() if own is not None}
        place = find_value(self.label, model.classes or [])
        label = None if place is None else (model.classes or [])[place]
        if self.kind in ("slice", "rule") and not limits and label is None:
            raise InputError("Fill in “At least”, “At most” or both.")
        if self.kind == "rule":
            check["prediction"] = limits or label
        elif self.kind == "invariant":
            is_watched = self.expect in ("increase", "decrease")
            check[self.change] = {self.feature: self._amount(model)}
            check["label"] = label if is_watched else None
        else:
            check |= limits
        return {name: own for name, own in check.items() if own is not None}

    def _where(self) -> dict[str, Any] | None:
        if self.column is None:
            if self.value is not None:
                raise InputError("Choose the column that has that value.")
            return None
        if self.relation in ("is", "other_than"):
            return {
                self.column: self.value if self.relation == "is" else {"other_than": [self.value]}
            }
        if self.value is None:
            raise InputError("Fill in the value to compare the column with.")
        bound = self.value if self.relation == "contains" else as_number(self.value)
        return {self.column: {self.relation: bound}}

    def _amount(self, model: ModelResult) -> Any:
        types = {feature.name: feature.type for feature in model.features}
        if types.get(self.feature) == "boolean":
            return {"true": True, "false": False}.get(str(self.amount).lower(), self.amount)
        return self.amount if types.get(self.feature) == "text" else as_number(self.amount)


@page("GET", "/models/<model_id>/checks", "reviewer")
def show_checks(model_id: str) -> str:
    return _show(model_id, {"kind": request.args.get("kind", "")})


@page("POST", "/models/<model_id>/checks", "reviewer")
def try_check(model_id: str) -> ResponseReturnValue:
    """Evaluate the version with this one check. A refused form comes back as it was filled in."""
    model = models.ready(models.get(backend(), model_id))
    typed = {name: request.form[name] for name in CheckForm.model_fields if request.form.get(name)}
    try:
        asked = {"model_id": model_id, "checks": [parse(CheckForm, typed).as_check(model)]}
        wanted = parse(evaluations.EvaluationRequest, asked)
    except InputError as error:
        return _show(model_id, typed, str(error)), 422
    job = evaluations.request_evaluation(backend(), wanted, receipt())
    return redirect(url_for(".show_evaluation", job_id=job.id), 303)


@page("POST", "/evaluations/<job_id>/checks/<int:place>/save", "admin")
def save_check(job_id: str, place: int) -> ResponseReturnValue:
    suites.save_check(backend(), job_id, place)
    return back_to(url_for(".show_evaluation", job_id=job_id, _anchor=f"check-{place}"))


@page("POST", "/models/<model_id>/checks/remove", "admin")
def remove_check(model_id: str) -> ResponseReturnValue:
    suites.remove_check(backend(), model_id, sent_back("name")[0], caller().name)
    return back_to(url_for(".show_checks", model_id=model_id))


def _show(model_id: str, typed: dict[str, str], refusal: str | None = None) -> str:
    registration = models.get(backend(), model_id)
    models.refuse_language(registration.model, "A check")
    models.require_one_output(registration.model, "A check")
    model, suite = models.ready(registration), evaluations.suite_of(backend(), registration.model)
    metrics = task_of(model).metrics
    kinds = {k: words for k, words in _KINDS.items() if k in _FOR_RANKERS or not model.group_column}
    large = {feature.name for feature in model.features if feature.is_compound}
    return render_template(
        "checks.html",
        steps=Steps.of(registration.model),
        model=model,
        saved=[
            (check, requirement(check, metrics[0])) for check in (suite.checks if suite else ())
        ],
        kinds=kinds,
        kind=typed["kind"] if typed.get("kind") in kinds else "slice",
        typed=typed,
        refusal=refusal,
        metrics=metrics,
        columns=sorted(holdout_columns(backend(), registration) - large),
        features=[own.name for own in model.features if own.required and own.is_scalar],
    )
