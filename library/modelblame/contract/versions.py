"""How one version of a model relates to the earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from modelblame.contract.spelling import find_value
from modelblame.errors import InputError, listing

RowChange: TypeAlias = Literal["added", "removed", "relabelled", "edited"]

#: As `since`, the version before the model. No name can start this way.
PREVIOUS = "@previous"


@dataclass(frozen=True)
class Carried:
    """What became of the earlier versions' decisions. A repair counts once for each of its rows.

    `already_made`: the table came with that correction. `stale`: the row is no longer what was
    judged. `absent`: the table lacks the row. `left_alone` counts other rows that meet a carried
    repair's condition; posting the repair again touches those.
    """

    applied: int = 0
    already_made: int = 0
    stale: int = 0
    absent: int = 0
    left_alone: int = 0

    def __add__(self, other: "Carried") -> "Carried":
        return Carried(**{name: own + getattr(other, name) for name, own in vars(self).items()})


@dataclass(frozen=True)
class SettingChange:
    before: Any
    after: Any


@dataclass(frozen=True)
class Diff:
    """Counts of the rows that differ from an earlier version's, and the settings that do.

    A row whose features and label both differ counts as edited.
    """

    added: int
    removed: int
    relabelled: int
    edited: int
    settings: dict[str, SettingChange]

    @property
    def rows(self) -> int:
        return self.added + self.removed + self.relabelled + self.edited


def require_same_task(old_classes: Sequence[Any] | None, new_classes: Sequence[Any] | None) -> None:
    """A class may come or go, but the versions need two in common to disagree about."""
    if old_classes is None and new_classes is None:
        return
    if old_classes is None or new_classes is None:
        raise InputError(
            "since must be of the same task, but one version is a classifier and one a regressor.",
            "since",
        )
    if sum(find_value(label, old_classes) is not None for label in new_classes) < 2:
        raise InputError(
            f"since must be of the same task, but its classes are {listing(old_classes)} and this "
            f"version's are {listing(new_classes)}. They must share at least two.",
            "since",
        )
