"""Each kind of result as sentences, a table and plots, for a prompt or a notebook."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from html import escape
from typing import Any

import pandas as pd

from modelblame.contract.diagnoses import Cause, DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.figures import figure
from modelblame.contract.language import Span, are_messages
from modelblame.contract.rasters import content_of, starts_as_image
from modelblame.contract.resources import ModelResult
from modelblame.contract.result import view_of
from modelblame.contract.results import (
    BugOutcome,
    ComparisonResult,
    CurvePoint,
    FixResult,
    RankedRow,
    RefitOutcome,
)
from modelblame.contract.traffic import TrafficPeriod, TrafficSummary
from modelblame.data.cells.images.previews import data_uri
from modelblame.reporting import plots, wording
from modelblame.reporting.plots import Panel

_HEADLINE, _CELL = 200, 300
_ROWS, _COLUMNS, _PLOTS, _THUMBNAIL = 25, 20, 6, 96
_MEASURED = {"score", "gain", "doubt", "loss_before", "loss_after", "standard_error", "explains"}
_MEASURED |= {"mean_prediction", "loss", "error_rate", "coverage"}


@dataclass(frozen=True)
class View:
    #: The first is the headline.
    sentences: list[str]
    frame: pd.DataFrame
    panels: Sequence[Panel] = ()
    #: Columns that only `to_frame` has.
    unshown: Sequence[str] = ()
    warnings: Sequence[str] = ()
    #: What a notebook shows, if that is not the frame itself.
    shown: pd.DataFrame | None = None

    def headline(self) -> str:
        return wording.shorten(" ".join(self.sentences[0].split()), _HEADLINE)

    def text(self) -> str:
        lines = [*self.sentences, *(f"Warning: {warning}" for warning in self.warnings)]
        return "\n".join(map(wording.printable, lines))

    def html(self) -> str:
        """Users' text stays text: it is escaped, and MathJax is told to leave it alone."""
        headline, *rest = map(escape, self.sentences)
        parts = [f"<p><b>{headline}</b></p>", *(f"<p>{line}</p>" for line in rest)]
        parts += [f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in self.warnings]
        if len(self.frame):
            frame = self.frame if self.shown is None else self.shown
            parts.append(_table(frame.drop(columns=list(self.unshown), errors="ignore")))
        if self.panels:
            svg = base64.b64encode(plots.render(self.panels[:_PLOTS], "svg", 3)).decode()
            parts.append(f'<img src="data:image/svg+xml;base64,{svg}" alt="Plots">')
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


@view_of.register
def _fix(result: FixResult) -> View:
    ranked = _frame(RankedRow, result.ranking).drop(columns="row")
    if result.diff is None:
        ranked = ranked.drop(columns="change")
    ranked = ranked.drop(columns=[] if result.method == "tokens" else "spans")
    if ranked["output"].isna().all():
        ranked = ranked.drop(columns="output")
    if ranked["query"].isna().all():
        ranked = ranked.drop(columns="query")
    else:
        queries = [row.query for row in result.ranking]
        ranked["query"] = [own and f"{own.id} (place {own.place} of {own.size})" for own in queries]
    contents = pd.DataFrame([row.row or {} for row in result.ranking])
    contents = contents.rename(columns=lambda name: f"row.{name}" if name in ranked else name)
    sentences = [*wording.findings(result), *_diff(result)]
    frame = pd.concat([ranked, contents], axis=1)
    if result.method != "tokens":
        return View(sentences, frame, (), ["gain", "helps"], result.warnings)
    shown = frame.drop(columns=["gain", "helps", "spans"]).assign(
        label=[_marked(row.label, row.spans or []) for row in result.ranking],
        suggested_label=[_mended(row) for row in result.ranking],
    )
    return View(sentences, frame, warnings=result.warnings, shown=shown)


@dataclass(frozen=True)
class _Markup:
    """A cell whose text has been escaped."""

    html: str


def _marked(label: object, spans: Sequence[Span]) -> _Markup:
    """A completion with its spans marked. Long stretches between them lose their middles."""
    text, parts, done = str(label), [], 0
    for start, end in sorted(spans):
        parts += [_abridged(text[done:start]), f"<mark>{_abridged(text[start:end]) or '∎'}</mark>"]
        done = end
    return _Markup("".join([*parts, _abridged(text[done:])]))


def _mended(row: RankedRow) -> _Markup | None:
    """The suggested completion, marked from its first change to its last."""
    old, new = str(row.label), str(row.suggested_label)
    if old == new:
        return None
    spans = row.spans or [(0, len(old))]
    start, end = min(spans)[0], max(end for _, end in spans) + len(new) - len(old)
    return _marked(new, [(start, end)] if start < end else [])


def _abridged(text: str) -> str:
    half = _CELL // 2
    return escape(text if len(text) <= _CELL else f"{text[:half]} … {text[-half:]}")


@view_of.register
def _diagnosis(result: DiagnosisResult) -> View:
    sentences = [wording.count_causes(result), *wording.describe_remainder(result), *_diff(result)]
    sentences += wording.describe_traffic(result)
    for number, cause in enumerate(result.causes, 1):
        sentences.append(f"{number}. {' '.join(wording.describe_cause(cause))}")
    frame = _frame(Cause, result.causes).drop(columns=["verification", "contrast"])
    frame["where"] = [wording.describe_where(cause.where) for cause in result.causes]
    for name in ("repair", "correction"):
        actions = (getattr(cause, name) for cause in result.causes)
        frame[name] = [own and wording.describe_action(own) for own in actions]
    return View(
        sentences, frame, plots.causes(result.causes), ["evidence", "helps"], result.warnings
    )


@view_of.register
def _evaluation(result: EvaluationResult) -> View:
    rows = [{"name": n, "kind": "metric", **vars(own)} for n, own in result.metrics.items()]
    frame = pd.DataFrame([*rows, *map(vars, result.checks)])
    sentences, panels = wording.describe_evaluation(result), plots.evaluation(result.charts)
    unshown = ["stretch", "failing_ids", "groups", "bug_ids"]
    return View(sentences[::-1], frame, panels, unshown, result.warnings)


@view_of.register
def _comparison(result: ComparisonResult) -> View:
    frame, panels = _frame(CurvePoint, result.curves), plots.ease_of_change(result.curves)
    return View(wording.describe_comparison(result), frame, panels, warnings=result.warnings)


@view_of.register
def _refit(result: RefitOutcome) -> View:
    *details, verdict = wording.describe_refit(result)
    return View([verdict, *details], _frame(BugOutcome, result.bugs))


@view_of.register
def _model(result: ModelResult) -> View:
    frame = pd.DataFrame([{"feature": own.name, "type": own.type} for own in result.features])
    sentences = wording.describe_model(result)
    sentences += [f"Output {own.name}: {own.loss or own.task}." for own in result.outputs or ()]
    if result.loss is not None:
        sentences.append(f"Its loss is {result.loss}.")
    if result.carried is not None:
        sentences += wording.describe_carried(result.carried)
    if result.bugs_since is not None:
        sentences.append(result.bugs_since.describe())
    return View(sentences, frame, warnings=result.warnings)


@view_of.register
def _traffic(result: TrafficSummary) -> View:
    rows, labelled = wording.count(result.total.rows, "served row"), result.total.labelled_rows
    headline = f"{rows} by {result.by}, {labelled:,} labelled. The loss is {result.loss_name}."
    frame = pd.DataFrame(list(map(dict, result.periods)), columns=list(TrafficPeriod.model_fields))
    empty = [name for name in frame if frame[name].isna().all()]
    return View([headline], frame, (), empty, result.warnings, shown=frame[::-1])


def _diff(result: FixResult | DiagnosisResult) -> list[str]:
    if result.diff is None:
        return []
    settings = wording.describe_settings(result.diff)
    return [wording.describe_diff(result.diff, result.since), *settings]


def _frame(kind: type, items: Iterable[Any]) -> pd.DataFrame:
    return pd.DataFrame(list(map(vars, items)), columns=[field.name for field in fields(kind)])


def _table(frame: pd.DataFrame) -> str:
    shown = frame.iloc[:_ROWS, :_COLUMNS].astype(object)
    shown = shown.where(shown.notna(), None)
    head = "".join(f"<th>{escape(str(name))}</th>" for name in shown)
    lines = (
        "".join(f"<td>{_cell(value, name)}</td>" for name, value in zip(shown, row, strict=True))
        for row in shown.itertuples(index=False, name=None)
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    if shown.shape == frame.shape:
        return table
    size = f"{wording.count(len(frame), 'row')} and {wording.count(frame.shape[1], 'column')}"
    return f"{table}<p><code>to_frame()</code> has all {size}.</p>"


def _cell(value: Any, column: str) -> str:
    if isinstance(value, _Markup):
        return value.html
    if are_messages(value):
        turns = (f"{own['role']}: {own['content']}" for own in value if own.get("content"))
        return "<br>".join(map(_abridged, turns))
    if starts_as_image(value):
        try:
            source = data_uri(content_of(value), _THUMBNAIL)
            return f'<img src="{source}" alt="{escape(str(column))}">'
        except ValueError:
            return "a damaged image"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    measured = column in _MEASURED and isinstance(value, float)
    return escape(wording.shorten((figure if measured else wording.cell)(value), _CELL))
