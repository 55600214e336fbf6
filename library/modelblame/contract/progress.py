"""How long work tells a caller where it stands."""

from collections.abc import Callable
from typing import TypeAlias

#: Takes the share that is done, from 0 to 1, and the stage in words.
Progress: TypeAlias = Callable[[float, str], None]


def silent(share: float, stage: str) -> None:
    """A `Progress` that reports to no one."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a part that takes the whole from `start` to `end`."""
    return lambda share, stage: progress(start + share * (end - start), stage)
