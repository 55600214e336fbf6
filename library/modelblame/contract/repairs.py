"""A decision on a group of training rows: a condition, and what to do with those that meet it."""

from collections.abc import Callable
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, create_model, model_validator

from modelblame.contract.actions import ACTION_FIELDS, ACTIONS, Action
from modelblame.contract.conditions import Where
from modelblame.contract.options import Options
from modelblame.errors import InputError

M = TypeVar("M", bound=BaseModel)
NO_REPAIR = (
    "There is no repair to record. A cause whose repair is null is not in the training table, "
    "so leave that alone, and make the cause's correction upstream."
)


def with_action_fields(omit_unset: bool) -> Callable[[type[M]], type[M]]:
    """A class decorator that adds every action's fields, such as `scale`, to a model."""

    def add(model: type[M]) -> type[M]:
        fields: dict[str, Any] = {
            name: Annotated[own.annotation, own, Field(exclude_if=not_ if omit_unset else None)]
            for name, own in ACTION_FIELDS.items()
        }
        name, doc, module = model.__name__, model.__doc__, model.__module__
        return create_model(name, __base__=model, __doc__=doc, __module__=module, **fields)

    return add


def actions_in(model: BaseModel) -> list[Action]:
    """The actions whose fields are set in a `Repair` or a `StoredRepair`."""
    return [
        kind.model_construct(**{name: getattr(model, name) for name in kind.flags})
        for kind in ACTIONS
        if any(getattr(model, name) for name in kind.flags)
    ]


@with_action_fields(omit_unset=True)
class Repair(Options):
    """A condition and exactly one action."""

    where: Where = Field(description="Judged on the registered table. `{}` is every row.")

    if TYPE_CHECKING:  # A type checker cannot see the actions' fields.

        def __init__(self, *, where: Where, **action: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

    @model_validator(mode="after")
    def _has_one_action(self) -> Self:
        if len(actions_in(self)) != 1:
            *others, last = ACTION_FIELDS
            raise ValueError(
                f"Give exactly one of {', '.join(others)} and {last}; add may come with scale"
            )
        self.action.check()
        return self

    @property
    def action(self) -> Action:
        return actions_in(self)[0]


def repeated(repair: Repair) -> Repair:
    """A carried repair, to be posted for the rows that have come to meet its condition."""
    if repair.action.names_rows:
        raise InputError("That repair lists its rows, so it cannot be repeated for others.")
    return repair
