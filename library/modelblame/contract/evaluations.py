"""What an evaluation returns."""

from dataclasses import dataclass, field

from modelblame.contract.options import Label
from modelblame.contract.result import Result


@dataclass(frozen=True)
class Estimate:
    """A metric, its 95% interval, and what a model that ignores its input would score."""

    value: float
    low: float | None
    high: float | None
    baseline: float | None


@dataclass(frozen=True)
class GroupValue:
    """A gap check's metric in one group."""

    group: Label | None
    rows: int
    value: float


@dataclass(frozen=True)
class CheckResult:
    """`value` is a metric, a gap, or a count of failing rows. It is null if nothing was measured.

    `failing_ids` names the first failing rows, and `bug_ids` the bugs that were reported for them.
    `requirement` says in words what was asked: the rows, the metric and the limit.
    """

    name: str
    kind: str
    passed: bool
    stretch: bool
    value: float | None
    low: float | None
    high: float | None
    rows: int
    failures: int
    failing_ids: list[str]
    groups: list[GroupValue]
    note: str | None
    bug_ids: list[str] = field(default_factory=list)
    requirement: str | None = None


@dataclass(frozen=True)
class Curve:
    """`label` is the class that it is drawn for."""

    label: Label | None
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class Confusion:
    """`counts[i][j]` rows have the label `labels[i]` and the prediction `labels[j]`."""

    labels: list[Label]
    counts: list[list[int]]


@dataclass(frozen=True)
class Charts:
    """The figures behind the plots. `scatter` has a regressor's labels as x, predictions as y."""

    confusion: Confusion | None = None
    roc: list[Curve] = field(default_factory=list)
    precision_recall: list[Curve] = field(default_factory=list)
    scatter: Curve | None = None


@dataclass(frozen=True, repr=False)
class EvaluationResult(Result):
    """`passed` is false if any check failed that is not a stretch goal."""

    passed: bool
    rows: int
    metrics: dict[str, Estimate]
    checks: list[CheckResult]
    charts: Charts
    warnings: list[str]
    holdout_id: str | None = None
