"""What a repair can do to its rows. Each action is one class, and one row of `ACTIONS`."""

from modelblame.contract.actions.amounts import Scale
from modelblame.contract.actions.base import WEIGHT_COLUMN, WEIGHTS, Action
from modelblame.contract.actions.cells import Fill, Recode, Swap, ValueChange
from modelblame.contract.actions.labels import LabelChange, Relabel, Reviews, RowLabel, ShiftLabels
from modelblame.contract.actions.rows import Deduplicate, Remove, Weight
from modelblame.contract.actions.texts import Replace, TextChange

__all__ = [
    "ACTIONS",
    "ACTION_FIELDS",
    "WEIGHTS",
    "WEIGHT_COLUMN",
    "Action",
    "Deduplicate",
    "Fill",
    "LabelChange",
    "Recode",
    "Relabel",
    "Remove",
    "Replace",
    "Reviews",
    "RowLabel",
    "Scale",
    "ShiftLabels",
    "Swap",
    "TextChange",
    "ValueChange",
    "Weight",
]

ACTIONS: tuple[type[Action], ...] = (
    Remove,
    Scale,
    Relabel,
    Deduplicate,
    Swap,
    Recode,
    Fill,
    Weight,
    ShiftLabels,
    Reviews,
    Replace,
)
#: Every action's fields, by name.
ACTION_FIELDS = {name: own for kind in ACTIONS for name, own in kind.model_fields.items()}
