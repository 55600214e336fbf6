"""A table on its way to a model, with what is known of how it got here."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Table:
    #: With a default index and string names.
    frame: pd.DataFrame
    #: True for a program's own pandas frame, whose types and gaps are as the program held them.
    exact: bool = False
    #: The columns that a file held as text, as they were spelt there.
    text: pd.DataFrame | None = None
    #: What the reader could not be sure of, as sentences for the user.
    warnings: tuple[str, ...] = ()
