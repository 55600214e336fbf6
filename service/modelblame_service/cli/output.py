"""Print resources for a person, or as JSON."""

import json
import shlex
from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import Any

import click
import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.figures import figure
from modelblame.contract.language import Span, are_messages, find_words, split_at, text_of
from modelblame.contract.resources import (
    BugReport,
    DiagnosisJob,
    FixJob,
    Holdout,
    Job,
    ModelResult,
    Review,
    StoredBug,
    StoredRepair,
    Token,
    TransferResult,
)
from modelblame.contract.results import ComparisonResult, FixResult, RankedRow
from modelblame.contract.team import Event, Todo
from modelblame.reporting import wording
from modelblame.reporting.origins import name_origin, origin_of
from modelblame.reporting.verdicts import is_offered
from modelblame.reporting.wording import cell
from modelblame_service.cli.messages import in_command_words
from modelblame_service.cli.terminal import print_table, say, say_all

_MOST_ROW_CHARACTERS, _MOST_TEXT, _BUGS_SHOWN = 70, 300, 10
_COLUMNS: dict[type, tuple[str, ...]] = {
    Event: ("created_at", "model_id", "person", "summary"),
    Todo: ("summary", "job_id", "alert", "created_at"),
    RankedRow: ("training_id", "output", "label", "suggested_label", "row"),
    Holdout: ("id", "rows", "created_at"),
    StoredBug: ("id", "status", "label", "span", "prediction", "reporter", "created_at"),
    Review: (
        "id",
        "training_id",
        "output",
        "old_label",
        "label",
        "reviewer",
        "created_at",
        "undone_by",
    ),
    StoredRepair: ("id", "where", "action", "rows", "reviewer", "created_at", "undone_by"),
    Token: ("name", "role", "created_at", "revoked_at"),
}


def print_json(found: Any) -> None:
    click.echo(json.dumps(to_jsonable_python(found), indent=2))


@singledispatch
def print_readably(found: Any) -> None:
    say(str(found))


@print_readably.register
def _list(found: list) -> None:  # type: ignore[type-arg]
    if not found:
        return say("There are none.")
    wanted = _COLUMNS.get(type(found[0]), ("id", "model_id", "parent", "status", "created_at"))
    rows = [*map(_cells, found)]
    header = [name for name in wanted if any(name in row for row in rows)]
    return print_table(header, ([row.get(name) for name in header] for row in rows))


def _cells(item: BaseModel | RankedRow) -> dict[str, Any]:
    cells = dict(vars(item))
    if isinstance(item, RankedRow):
        cells["row"] = _contents(item)
        if item.output is None:
            del cells["output"]
    elif isinstance(item, StoredRepair):
        cells.update(where=wording.describe_where(item.where), action=wording.describe_action(item))
    elif isinstance(item, StoredBug):
        cells |= {name: wording.describe_label(cells[name]) for name in ("label", "prediction")}
        if item.span is None:
            del cells["span"]
    elif isinstance(item, Review):
        cells.update(label="(removed)" if item.remove else item.label)
        if item.output is None:
            del cells["output"]
    return cells


@print_readably.register
def _job(job: Job) -> None:
    say(f"{job.id}: {job.status}" + (f" ({job.stage})" if job.stage else ""), "bold")
    if isinstance(job, FixJob | DiagnosisJob) and (origin := name_origin(origin_of(job))):
        say(f"From {origin}.")
    if job.error:
        say(in_command_words(job.error.detail), "red")
    if result := getattr(job, "result", None):
        _print_result(result, job)
        if holdout_id := getattr(getattr(result, "refit", result), "holdout_id", None):
            say(f"Judged on the holdout {holdout_id}.")
        warn(getattr(result, "warnings", ()))


@singledispatch
def _print_result(result: Any, job: Job) -> None:
    say_all(wording.describe(result))


@_print_result.register
def _model(model: ModelResult, job: Job) -> None:
    features = wording.count(len(model.features), "feature")
    say(f"{model.estimator}, {model.task}: {model.rows:,} rows, {features}")
    if model.task == "language":
        say("Its token probabilities were checked against the model's own.")
    else:
        say(f"Methods: {', '.join(model.methods)}. Table check: {model.table_check}.")
    for output in model.outputs or ():
        say(f"Output {output.name}: {output.loss or output.task}.")
    if model.loss is not None:
        say(f"Its loss is {model.loss}.")
    if model.group_column is not None:
        say(f"A bug is {wording.wrong_query(model.group_column, model.tolerance)}.")
    elif model.tolerance is not None:
        allowed = wording.tolerance(model.tolerance, model.relative_tolerance, model.loss_tolerance)
        say(f"A bug is an error past {allowed}.")
    if model.refit:
        say_all(wording.describe_refit(model.refit))
        say(f"Save it: modelblame export {job.id} FILE --what model{_connection_options()}")
    say_all(wording.describe_carried(model.carried) if model.carried else ())
    say_all([model.bugs_since.describe()] if model.bugs_since else ())


@print_readably.register
def _report(report: BugReport) -> None:
    kept = wording.count(len(report.bug_ids), "bug")
    say(f"Kept {kept} for {report.model_id}; {report.added:,} new.")
    warn(report.warnings)


@print_readably.register
def _token(token: Token) -> None:
    click.echo(token.token)


@_print_result.register
def _fix(result: FixResult, job: Job) -> None:
    if result.method == "tokens":
        _completions(result)
        say_all(wording.findings(result))
        return
    _diff(result)
    if result.bugs:
        _bugs(result)
        say("")
    if result.ranking or result.diff is None:
        _ranking(result)
        say("")
    say_all(wording.findings(result))


@_print_result.register
def _diagnosis(result: DiagnosisResult, job: DiagnosisJob) -> None:
    _diff(result)
    say_all(wording.describe_traffic(result))
    say(wording.count_causes(result))
    for number, cause in enumerate(result.causes, 1):
        group, *details = wording.describe_cause(cause)
        if cause.examples:
            kind = wording.name_examples(cause)
            details.append(
                f"Examples{f' ({kind})' * (kind != 'rows')}: {', '.join(cause.examples)}"
            )
        if is_offered(cause):
            accept = f"modelblame repair {job.model_id} --diagnosis {job.id} --cause {number}"
            details.append(f"Accept: {accept}{_connection_options()}")
        say("")
        say(f"{number}. {group}", "bold")
        say_all(details, indent=3)
    if remainder := wording.describe_remainder(result):
        say_all(("", *remainder))


@print_readably.register
def _repair(repair: StoredRepair) -> None:
    say(f"{repair.id}: recorded for {repair.model_id}", "bold")
    say(
        f"In {wording.count(repair.rows, 'row')} where {wording.describe_where(repair.where)}: "
        f"{wording.describe_action(repair)}."
    )


@_print_result.register
def _comparison(result: ComparisonResult, job: Job) -> None:
    header = ["bugs", "method", "budget", "loss drop", "error", "fixed", "others newly wrong"]
    print_table(
        header,
        (
            [
                *(point.bug_kind, point.method, point.budget),
                *map(figure, (point.mean_loss_drop, point.standard_error)),
                f"{point.fixed_share:.0%}",
                f"{point.holdout_newly_wrong_share:.2%}",
            ]
            for point in result.curves
        ),
    )


@_print_result.register
def _evaluation(result: EvaluationResult, job: Job) -> None:
    print_table(
        ["metric", "value", "95% interval", "baseline"],
        (
            [name, figure(m.value), wording.span(m), figure(m.baseline)]
            for name, m in result.metrics.items()
        ),
    )
    if result.checks:
        say("")
        print_table(
            ["check", "outcome", "value", "rows", "failing", "bugs", "note"],
            (
                [
                    c.name,
                    wording.outcome_of(c),
                    figure(c.value),
                    c.rows,
                    c.failures,
                    len(c.bug_ids),
                    c.note,
                ]
                for c in result.checks
            ),
        )
    say("")
    say_all(wording.describe_evaluation(result))
    for check in (own for own in result.checks if own.requirement and not own.passed):
        say(f"   {check.name}: {check.requirement}")


@print_readably.register
def _suite(suite: dict) -> None:  # type: ignore[type-arg]
    click.echo(yaml.safe_dump(suite, sort_keys=False, allow_unicode=True), nl=False)


@_print_result.register
def _transfer(result: TransferResult, job: Job) -> None:
    say(f"{result.summary} {result.url or ''}".strip())


def _diff(result: FixResult | DiagnosisResult) -> None:
    if result.diff is not None:
        say(wording.describe_diff(result.diff, result.since))
        say_all(wording.describe_settings(result.diff), indent=3)
        say("")


def _bugs(result: FixResult) -> None:
    say_all(wording.describe_new_bugs(result))
    shown = result.bugs[:_BUGS_SHOWN]
    names = [f"{bug.id} (new)" if bug.new else bug.id for bug in shown]
    print_table(
        ["bug", "label", "prediction", "loss", "triage", "evidence"],
        (
            [
                name,
                *map(wording.describe_label, (b.label, b.prediction)),
                figure(b.loss),
                b.triage.reading,
                b.triage.evidence,
            ]
            for name, b in zip(names, shown, strict=True)
        ),
    )
    if hidden := len(result.bugs) - len(shown):
        say(f"... and {hidden:,} more")


def _ranking(result: FixResult) -> None:
    changes = {change.key: change.new_label for change in result.fix.changes}
    rows = []
    for row in result.ranking:
        numbers = (figure(row.score, 3), f"{row.doubt:.2f}")
        fix = changes.get(row.key)
        named = [row.training_id, row.change] if result.diff else [row.training_id]
        named += [row.output] * bool(row.output)
        rows.append([*named, *numbers, row.label, row.suggested_label, fix, _contents(row)])
    header = ["training id", "change"] if result.diff else ["training id"]
    header += ["output"] * any(row.output for row in result.ranking)
    print_table([*header, "score", "doubt", "label", "suggested", "fix", "row"], rows)


def _contents(row: RankedRow) -> str:
    contents = ", ".join(f"{name}={cell(value)}" for name, value in (row.row or {}).items())
    if len(contents) > _MOST_ROW_CHARACTERS:
        return contents[: _MOST_ROW_CHARACTERS - 3] + "..."
    return contents


def _completions(result: FixResult) -> None:
    """A language model's bugs and rows. Texts are too long for a table's cells."""
    for bug in result.bugs[:_BUGS_SHOWN]:
        wrong = bug.span and find_words(bug.span, str(bug.prediction))
        say(f"Bug {bug.id}: {_bracketed(str(bug.prediction), [wrong] if wrong else [])}")
        say_all([bug.triage.evidence], indent=3)
    if hidden := len(result.bugs[_BUGS_SHOWN:]):
        say(f"... and {hidden:,} more")
    changed = {change.key for change in result.fix.changes}
    for row in result.ranking:
        say("")
        place = (
            "in the fix" if row.key in changed else "not in the fix, so it may be right as it is"
        )
        say(f"Row {row.training_id}, score {row.score:.2f}, {place}", "bold")
        cells = {n: text_of(v) if are_messages(v) else cell(v) for n, v in (row.row or {}).items()}
        lines = [f"{name}: {wording.shorten(own, _MOST_TEXT)}" for name, own in cells.items()]
        lines.append(f"says: {_bracketed(str(row.label), row.spans or [])}")
        lines += [f"mended: {row.suggested_label}"] * (row.suggested_label != row.label)
        say_all(lines, indent=3)
    say("")


def _bracketed(text: str, spans: Sequence[Span]) -> str:
    """As in `by the [[river]] today`, which outlasts a pipe."""
    return "".join(f"[[{own}]]" if marked else own for own, marked in split_at(text, spans))


def _connection_options() -> str:
    """Those that this command was given, so that a suggested one reaches the same service."""
    given = click.get_current_context().params
    options = {"--url": given.get("url"), "--data-dir": given.get("data_dir")}
    return "".join(f" {name} {shlex.quote(str(own))}" for name, own in options.items() if own)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {in_command_words(warning)}", "yellow")
