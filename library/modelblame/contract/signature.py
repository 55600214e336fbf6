"""The inputs and labels that a model accepts: enough to check a bug without loading the model."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, TypeAlias

import numpy as np

from modelblame.contract import rasters
from modelblame.contract.language import are_messages, is_text, not_for_language
from modelblame.contract.options import Label
from modelblame.contract.spelling import find_value, match_columns
from modelblame.errors import InputError, listing, show

#: The names in `model.tasks.TASKS`, and `language`, whose labels are text.
TaskName: TypeAlias = Literal["regression", "binary", "multiclass", "ranking", "language"]
FeatureType: TypeAlias = Literal[
    "number", "text", "boolean", "datetime", "any", "vector", "image", "messages"
]

# Its square, summed over many rows, still fits a float64.
LARGEST_NUMBER = 1e100
#: JSON has no number for these, so a feature spells them out.
INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}


@dataclass(frozen=True)
class Feature:
    """`required` is false for a column that the model's own pipeline drops.

    `categories` lists the text values that the model's encoder knows, if they are few. `gaps`
    lists the cells of a text file that stand for a gap in a column of text. `shape` is that of a
    vector, such as `[384]`.
    """

    name: str
    type: FeatureType
    required: bool = True
    categories: list[str] | None = None
    gaps: list[str] | None = None
    shape: list[int] | None = None

    @property
    def is_compound(self) -> bool:
        """Whether a value is a vector or an image: one thing, which no condition takes apart."""
        return self.type in ("vector", "image")

    @property
    def is_scalar(self) -> bool:
        """Whether its values can be counted and compared."""
        return self.type not in ("any", "messages") and not self.is_compound


@dataclass(frozen=True)
class Signature:
    """`classes` is None for regression, and for a language model."""

    features: list[Feature]
    classes: list[Label] | None
    #: For a ranker, the column that names each row's query.
    group_column: str | None = None
    #: Of a model with several outputs: the signature of each. It then has no `classes` of its own.
    outputs: "list[Signature] | None" = None
    #: Of one of those: its name.
    output: str | None = None
    #: True for a language model. Its features make up a prompt, and its labels are completions.
    language: bool = False

    @property
    def is_chat(self) -> bool:
        """Whether its prompts go through a chat template."""
        return any(feature.type == "messages" for feature in self.features)

    @property
    def target_type(self) -> type:
        """The type of an array of its labels, as `check_label` gives them."""
        if self.language:
            return object
        return np.float64 if self.classes is None else np.int32

    @property
    def parts(self) -> "list[Signature]":
        """The signature of each output. A model with one has just its own."""
        return self.outputs or [self]

    @property
    def output_names(self) -> list[str]:
        """Empty for a model with one output."""
        return [str(own.output) for own in self.outputs or ()]

    def part(self, output: str | None, field: str) -> "Signature":
        """The signature of the output with this name, which is None if there is only one."""
        for own in self.parts:
            if own.output == output:
                return own
        if not self.outputs:
            raise InputError(f"The model has only one output, so leave out {field}.", field, output)
        given = "missing" if output is None else show(output)
        names = listing(self.output_names, 20)
        raise InputError(f"{field} is {given}; name one of the outputs {names}.", field, output)

    def by_output(self, label: Any, field: str) -> dict[str | None, Label]:
        """A bug's label for each output that it names. The only output of a model is named None."""
        if not self.outputs:
            return {self.output: self.spelt(label, field)}
        given = label.items() if isinstance(label, Mapping) else ()
        if not (named := {name: own for name, own in given if own is not None}):
            raise InputError(
                f"{field} is {show(label)}; map one or more of the outputs "
                f"{listing(self.output_names, 20)} to their correct values.",
                field,
            )
        return {
            name: self.part(name, f"An output in {field}").spelt(own, f"{field}.{name}")
            for name, own in named.items()
        }

    def check_features(self, values: Mapping[str, Any], field: str) -> dict[str, Any]:
        """Return a value for every feature, under the model's own names. None is a gap."""
        found = match_columns((feature.name for feature in self.features), values)
        missing = [f.name for f in self.features if f.required and f.name not in found]
        if missing:
            raise InputError(
                f"{field} lacks {listing(missing)}. Send every feature, with null for a gap.",
                f"{field}.{missing[0]}",
            )
        checked = {}
        for feature in self.features:
            value = values[found[feature.name]] if feature.name in found else None
            if feature.is_compound:
                _check_compound(feature, value, f"{field}.{feature.name}")
            elif value is not None and not _TYPES[feature.type][0](value):
                place, wanted = f"{field}.{feature.name}", _TYPES[feature.type][1]
                raise InputError(f"{place} is {show(value)}; send {wanted}, or null.", place, value)
            checked[feature.name] = value
        if self.language and not any(checked.values()):
            raise InputError(f"{field} has an empty prompt.", field)
        return checked

    def check_query(self, values: Mapping[str, Any], field: str) -> None:
        """A ranker's bug is the rows of one query, so each row must name that."""
        if (name := self.group_column) is None:
            return
        given = match_columns([name], values).get(name)
        if given is None or not isinstance(values[given], str | int | float | date):
            raise InputError(
                f"{field} names no query in {show(name)}. A ranker's bug is the rows of one "
                "query, each with that column and with its grade as the label.",
                f"{field}.{name}",
            )

    def check_takes_traffic(self) -> None:
        if self.language:
            raise not_for_language("Traffic", "traffic")
        if self.group_column is not None:
            raise InputError(
                "A ranker takes no traffic, since served rows are judged one by one. Report a "
                "wrongly ordered query's rows as bugs, or send graded queries as a holdout.",
                "traffic",
            )

    def check_label(self, label: Any, field: str) -> Any:
        """Return the label's class code, its value for regression, or a completion as it is."""
        if self.language:
            if not is_text(label):
                raise InputError(f"{field} is {show(label)}; send a completion, as text.", field)
            return label
        if isinstance(label, Mapping):
            raise InputError(f"{field} is {show(label)}; send one class, or one number.", field)
        if self.classes is None:
            if not is_number(label):
                raise InputError(f"{field} is {show(label)}; send a finite number.", field, label)
            if self.group_column is not None and label < 0:
                raise InputError(f"{field} is {show(label)}; send a grade from 0 up.", field, label)
            return float(label)
        code = None if label is None else find_value(label, self.classes)
        if code is None:
            raise InputError(
                f"{field} is {show(label)}, which is not a class of this model. "
                f"Use one of {listing(self.classes, 20)}.",
                field,
                label,
            )
        return code

    def check_labels(self, labels: Iterable[Any], field: str) -> list[Any]:
        """The same for many labels. Each spelling of a class is looked up once."""
        if self.classes is None:
            return [self.check_label(label, field) for label in labels]
        known: dict[str | None, float] = {}
        codes = []
        for label in labels:
            if (spelling := None if label is None else str(label)) not in known:
                known[spelling] = self.check_label(label, field)
            codes.append(known[spelling])
        return codes

    def label(self, target: Any) -> Label:
        """The user's own label for a class code, a value or a completion."""
        if self.language:
            return str(target)
        return float(target) if self.classes is None else self.classes[int(target)]

    def spelt(self, label: Any, field: str) -> Label:
        """A label as the model itself spells it."""
        return self.label(self.check_label(label, field))

    def ignored(self, rows: Sequence[Mapping[str, Any]], kept: Sequence[str] = ()) -> list[str]:
        """A warning about the fields that are neither features nor `kept`, if the rows have any."""
        names = [*(feature.name for feature in self.features), *kept]
        extra: set[str] = set()
        for keys in {tuple(row) for row in rows}:
            extra |= set(keys) - set(match_columns(names, keys).values())
        return [f"Ignored fields that are not features: {listing(sorted(extra))}."] if extra else []


def only_for_one_output(what: str, field: str | None = None) -> InputError:
    """The refusal of something that a model with several outputs does not have."""
    return InputError(
        f"{what} is not available for a model with several outputs. Ask for a fix, review its "
        "rows, and refit.",
        field,
    )


def require_unique(bug_ids: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(bug_ids).items() if count > 1]:
        raise InputError(f"Bug ids must be unique, but {listing(repeated)} repeat.", "bugs")


def is_number(value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return abs(value) <= LARGEST_NUMBER and math.isfinite(value)


def vector_fault(value: Any, shape: Sequence[int]) -> str | None:
    """What keeps a value from being finite numbers in this shape, as the end of a sentence."""
    if value is None:
        return "is empty"
    try:
        numbers = np.asarray(value)
    except ValueError:
        return "holds lists of different lengths"
    if not numbers.ndim:
        return f"is {show(value, 40)}, not a list of numbers"
    if not numbers.size:
        return "is empty"
    if numbers.dtype.kind not in "biuf":
        strays = (item for item in np.asarray(value, object).flat if not is_number(item))
        stray = next(strays, "a huge number")
        return "holds a gap or NaN" if stray is None else f"holds {show(stray, 40)}"
    if numbers.shape != tuple(shape):
        return f"has {describe_shape(numbers.shape)}, not {describe_shape(shape)}"
    if not np.isfinite(numbers).all():
        return "holds a gap or NaN" if np.isnan(numbers).any() else "holds an infinity"
    return "holds a huge number" if float(np.abs(numbers).max()) > LARGEST_NUMBER else None


def describe_shape(shape: Sequence[int]) -> str:
    return " x ".join(f"{size:,}" for size in shape) + " number" + "s" * (math.prod(shape) != 1)


def _check_compound(feature: Feature, value: Any, place: str) -> None:
    if value is None and (not feature.required or feature.type == "image"):
        return
    if feature.shape is not None:
        if fault := vector_fault(value, feature.shape):
            wanted = describe_shape(feature.shape)
            raise InputError(f"{place} {fault}; send a list of {wanted}, all finite.", place)
        return
    try:
        rasters.opened(rasters.content_of(value))
    except ValueError as error:
        raise InputError(f"{place} {error}; send an image's file in base64.", place) from None


def _is_time(value: Any) -> bool:
    try:
        return isinstance(value, date) or bool(datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


_TYPES: dict[FeatureType, tuple[Callable[[Any], bool], str]] = {
    "number": (lambda value: is_number(value) or value in INFINITIES.values(), "a finite number"),
    "text": (lambda value: isinstance(value, str), "a string"),
    "boolean": (lambda value: value in (True, False), "true or false"),
    "datetime": (_is_time, "an ISO 8601 date or time, such as 2024-01-31"),
    "messages": (
        lambda value: is_text(value) or are_messages(value),
        "a user's message as a string, or a list of objects with role and content",
    ),
    "any": (lambda value: True, "any value"),
}
